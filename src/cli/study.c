#include "cli/study.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "experiment/notebook.h"
#include "experiment/shard.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int interruptions[] = { SIGINT, SIGTERM };

/* A signal's handler can be given nothing but a global. */
static char farewell[2 * PATH_MAX];

/* The points are in the file already. Dying of the signal lets a shell stop its loop. */
static void say_farewell(int number)
{
    ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, farewell, strlen(farewell));
    (void)raise(number);
}

/* A signal that is ignored, as in a background job, stays so. */
static void handle_interruptions(void (*handler)(int))
{
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++) {
        struct sigaction old, action = { .sa_handler = handler, .sa_flags = (int)SA_RESETHAND };
        if (sigaction(interruptions[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(interruptions[i], &action, NULL);
    }
}

static void prepare_farewell(const char *path, size_t points_found G_GNUC_UNUSED)
{
    g_autofree char *printable = weft_printable(path);
    g_snprintf(farewell, sizeof farewell,
               "%sweft: interrupted; run the same command to resume. The finished points are "
               "kept in %s\n",
               isatty(STDERR_FILENO) ? "\n" : "", printable);
    handle_interruptions(say_farewell);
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

bool execute_study(const Arguments *arguments, Study *study, const WeftReport *report,
                   GError **error)
{
    g_autoptr(GPtrArray) subjects = open_subjects(arguments, error);
    if (!subjects)
        return false;
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "weft", NULL);
    g_autoptr(WeftNotebook) notebook = weft_notebook_new(
        folder, arguments->quiet ? (WeftNotebookListener){ prepare_farewell, NULL }
                                 : (WeftNotebookListener){ announce, print_warning });
    ProgressLine line;
    WeftRunOptions options = start_progress(&line, arguments);
    options.notebook = notebook;
    g_autoptr(json_t) document = study(arguments, subjects, &options, error);
    erase_progress(&line);
    if (!document)
        return false;

    bool succeeded = weft_is_shard(document) ? deliver_shard(arguments, document, error)
                                             : deliver(arguments, report, document, error);
    handle_interruptions(SIG_DFL);
    if (succeeded || g_error_matches(*error, WEFT_ERROR, WEFT_ERROR_FAULT))
        weft_notebook_discard(notebook);
    return succeeded;
}
