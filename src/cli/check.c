#include "experiment/check.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "experiment/ranking.h"

static json_t *check_and_rank(WeftSubject *subject, const char *count_text,
                              const Arguments *arguments, GError **error)
{
    guint64 count = WEFT_USUAL_RANKED;
    if (*count_text && !g_ascii_string_to_unsigned(count_text, 10, 1, UINT32_MAX, &count, NULL)) {
        weft_refuse(error, "--rank-failures takes a whole number from 1, not '%s'", count_text);
        return NULL;
    }
    g_autoptr(json_t) ranked =
        weft_rank_failures(subject, (uint32_t)count, arguments->threads, error);
    json_t *document = ranked ? weft_check(subject, arguments->links != NULL, error) : NULL;
    if (document)
        json_object_set(document, "ranked_failures", ranked);
    return document;
}

static bool execute(const Arguments *arguments, GError **error)
{
    g_autoptr(ProgressLine) line = start_progress(arguments);
    g_autoptr(GPtrArray) subjects = open_subjects(arguments, error);
    if (!subjects)
        return false;
    follow_subjects(line, subjects);
    const char *ranked = json_string_value(json_object_get(arguments->own, "rank-failures"));
    g_autoptr(json_t) document =
        ranked ? check_and_rank(subjects->pdata[0], ranked, arguments, error)
               : weft_check(subjects->pdata[0], arguments->links != NULL, error);
    stop_progress(line);
    return document && move_links_to_file(document, arguments->links, error) &&
           deliver(arguments, &weft_check_report, document, error);
}

static const OwnOption own_options[] = {
    { "--rank-failures", "[N]",
      "list the N switches and links whose loss hurts most; 10 if left out" },
    { 0 },
};

const Command check_command = {
    .name = "check",
    .synopsis = "FABRIC [key=value ...]",
    .purpose = "Find deadlocks, unreachable hosts, crowded links and odd cabling",
    .examples = "  weft check torus:8x8\n"
                "  weft check fattree:k=4,n=2 --rank-failures 3 -o check.html\n"
                "  weft check fattree:k=4,n=3 routing.algorithm=adaptive --json\n",
    .fewest_operands = 1,
    .most_operands = 1,
    .takes_settings = true,
    .options = OPTIONS_OF_RESULTS | OPTION_THREADS | OPTION_LINKS,
    .own_options = own_options,
    .execute = execute,
};
