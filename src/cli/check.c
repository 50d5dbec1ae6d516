#include "analysis/ranking.h"
#include "api/request.h"
#include "cli/command.h"
#include "cli/findings.h"
#include "cli/output.h"
#include "cli/progress.h"

static bool read_ranked(const Arguments *arguments, uint32_t *ranked, GError **error)
{
    const char *text = weft_option_text(arguments->words.options, "rank-failures");
    guint64 count = text ? WEFT_USUAL_RANKED : 0;
    if (text && *text && !g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &count, NULL))
        return weft_refuse(error, "--rank-failures takes a whole number from 1, not '%s'", text);
    *ranked = (uint32_t)count;
    return true;
}

static bool read_job_questions(const Arguments *arguments, WeftJobQuestions *jobs, GError **error)
{
    json_t *options = arguments->words.options;
    const char *best = weft_option_text(options, "best");
    guint64 count = 0;
    if (best && !g_ascii_string_to_unsigned(best, 10, 1, UINT32_MAX, &count, NULL))
        return weft_refuse(error, "--best takes a number of nodes from 1, not '%s'", best);
    *jobs = (WeftJobQuestions){ weft_option_text(options, "jobs"),
                                weft_option_text(options, "free"), (uint32_t)count };
    if (jobs->free_nodes && !best)
        return weft_refuse(error, "--free lists the nodes to choose among; add --best N");
    return !jobs->list_path || check_input_survives(arguments, jobs->list_path, error);
}

static bool execute(const Arguments *arguments, GError **error)
{
    g_autofree const char **counters = weft_option_texts(arguments->words.options, "counters");
    if (!check_findings_files(arguments, counters, error))
        return false;
    g_autoptr(ProgressLine) line = start_progress(arguments);
    g_autoptr(GPtrArray) subjects = open_subjects(arguments, error);
    WeftRequest request = { .subjects = subjects,
                            .options = run_options(line, arguments),
                            .counters = counters };
    if (!subjects || !read_ranked(arguments, &request.ranked_failures, error) ||
        !read_job_questions(arguments, &request.jobs, error))
        return false;
    follow_subjects(line, subjects);
    g_autoptr(json_t) document = weft_answer_check(&request, error);
    stop_progress(line);
    return document && move_links_to_file(document, arguments->links, error) &&
           write_findings(arguments, document, error) &&
           deliver(arguments, &weft_check_report, document, error) &&
           check_strictly(arguments, document, error);
}

static const WeftOption own_options[] = {
    { "--rank-failures", "[N]",
      .help = "list the N switches and links whose loss hurts most; 10 if left out" },
    WEFT_COUNTERS_OPTION,
    { "--findings", "FILE", .help = "also write all findings, as .csv or as Prometheus's .prom" },
    { "--strict", "", .help = "end with status 1 if there is any error or warning" },
    { "--jobs", "FILE",
      .help = "the output of squeue or sacct: who shares links, and what is free" },
    { "--best", "N", .help = "choose the best N free nodes, as a host list for sbatch" },
    { "--free", "HOSTLIST", .help = "the nodes to choose among; otherwise all without a job" },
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
