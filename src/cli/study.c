#include "cli/study.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "study/notebook.h"
#include "study/shard.h"

#include <limits.h>
#include <unistd.h>

/* A signal's handler can be given nothing but a global. */
static char farewell[2 * PATH_MAX];

const char *interruption_message(void)
{
    return farewell;
}

static void prepare_farewell(const char *path, size_t points_found G_GNUC_UNUSED)
{
    g_autofree char *printable = weft_printable(path);
    g_snprintf(farewell, sizeof farewell,
               "%sweft: interrupted; run the same command to resume. The finished points are "
               "kept in %s\n",
               isatty(STDERR_FILENO) ? "\n" : "", printable);
}

static void announce(const char *path, size_t points_found)
{
    prepare_farewell(path, points_found);
    g_autofree char *message = g_strdup_printf("resuming with %zu finished point%s from %s",
                                               points_found, points_found == 1 ? "" : "s", path);
    if (points_found > 0)
        print_diagnostic("", message);
}

/* With every digit, so that merging gives exactly what the whole sweep would. */
static bool deliver_shard(const Arguments *arguments, json_t *document, GError **error)
{
    g_autofree char *json = json_dumps(document, JSON_COMPACT);
    g_autoptr(GString) text = g_string_new(json);
    return write_output(arguments->output, g_string_append_c(text, '\n'), error);
}

bool execute_study(const Arguments *arguments, WeftAnswer *answer, WeftShard shard,
                   const WeftReport *report, GError **error)
{
    g_autoptr(ProgressLine) line = start_progress(arguments);
    g_autoptr(GPtrArray) subjects = open_subjects(arguments, error);
    if (!subjects)
        return false;
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "weft", NULL);
    g_autoptr(WeftNotebook) notebook = weft_notebook_new(
        folder, has_option(arguments, "quiet") ? (WeftNotebookListener){ prepare_farewell, NULL }
                                               : (WeftNotebookListener){ announce, print_warning });
    follow_subjects(line, subjects);
    g_autofree const char **vary = weft_option_texts(arguments->words.options, "vary");
    WeftRequest request = { subjects, run_options(line, arguments), .vary = vary };
    request.options.notebook = notebook;
    request.options.shard = shard;
    g_autoptr(json_t) document = answer(&request, error);
    stop_progress(line);
    if (!document)
        return false;

    bool succeeded = weft_is_shard(document) ? deliver_shard(arguments, document, error)
                                             : deliver(arguments, report, document, error);
    farewell[0] = '\0';
    if (succeeded || g_error_matches(*error, WEFT_ERROR, WEFT_ERROR_FAULT))
        weft_notebook_discard(notebook);
    return succeeded;
}
