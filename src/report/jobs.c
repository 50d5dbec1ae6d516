#include "report/sections.h"

enum {
    LINKS_A_JOB = 3,
};

static void write_times(GString *out, json_t *jobs)
{
    static const WeftField columns[] = {
        { "job", "name", WEFT_SHOW_PLAIN },
        { "ranks", "ranks", WEFT_SHOW_PLAIN },
        { "hosts", "hosts", WEFT_SHOW_PLAIN },
        { "leaves", "leaves", WEFT_SHOW_PLAIN },
        { "start", "start_ns", WEFT_SHOW_NS },
        { "time", "time_ns", WEFT_SHOW_NS },
        { "alone", "alone_ns", WEFT_SHOW_NS },
        { "slowdown", "slowdown", WEFT_SHOW_PLAIN },
        { 0 },
    };
    g_autofree WeftField *fields = weft_known_fields(columns, jobs);
    weft_write_list(out, fields, jobs, 1);
}

static void write_waits(GString *out, json_t *job)
{
    json_t *links = json_object_get(job, "bottlenecks");
    if (json_array_size(links) == 0)
        return;
    const char *name = json_string_value(json_object_get(job, "name"));
    g_string_append_c(out, '\n');
    weft_write_line(out, "Links that held up %s:", name ? name : "the job");
    for (size_t i = 0; i < MIN(json_array_size(links), LINKS_A_JOB); i++)
        weft_write_line(out, "  %s", weft_text_at(json_array_get(links, i), "message"));
}

void weft_write_worst_slowdown(GString *out, json_t *run)
{
    json_t *jobs = json_object_get(run, "jobs"), *worst = NULL;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        if (json_number_value(json_object_get(job, "slowdown")) >
            json_number_value(json_object_get(worst, "slowdown")))
            worst = job;
    }
    if (!worst)
        return;
    double slowdown = json_number_value(json_object_get(worst, "slowdown"));
    if (slowdown < 1.005)
        weft_write_line(out, "Sharing the network slows no job by as much as 0.5%%.");
    else
        weft_write_line(
            out, "Sharing the network costs %s most: it takes %s, %.2f times as long as alone.",
            weft_text_at(worst, "name"), weft_show_at(worst, "time_ns", WEFT_SHOW_NS).text,
            slowdown);
}

void weft_write_jobs(GString *out, json_t *run)
{
    json_t *jobs = json_object_get(run, "jobs"), *first = json_array_get(jobs, 0);
    /* A lone job's time is otherwise the run's own. */
    if (json_is_string(json_object_get(first, "name")) ||
        json_number_value(json_object_get(first, "start_ns")) > 0)
        write_times(out, jobs);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        write_waits(out, json_array_get(jobs, i));
}
