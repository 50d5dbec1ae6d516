#include "results/summary.h"

#include <string.h>

typedef struct {
    const char *column;
    const char *path;
} Measure;

static const Measure measures[] = {
    { "offered_load", "offered_load" },
    { "accepted_load", "accepted_load" },
    { "saturated", "saturated" },
    { "throughput_gbps", "throughput_gbps" },
    { "latency_mean_ns", "latency_ns.mean" },
    { "latency_ci95_ns", "latency_ns.ci95" },
    { "latency_p50_ns", "latency_ns.p50" },
    { "latency_p99_ns", "latency_ns.p99" },
    { "latency_max_ns", "latency_ns.max" },
    { "jitter_ns", "jitter_ns" },
    { "queue_delay_ns", "queue_delay_ns" },
    { "hops_mean", "hops_mean" },
    { "reception_ratio", "reception_ratio" },
    { "loss_ratio", "loss_ratio" },
    { "response_time_mean_ns", "response_time_ns.mean" },
    { "link_utilization_mean", "link_utilization.mean" },
    { "link_utilization_max", "link_utilization.max" },
    { "completion_ns", "completion_ns" },
    { "seeds", "seeds" },
    { "converged", "converged" },
    { "verdict", "verdict" },
};

static const Measure collective_measures[] = {
    { "collective_algorithm", "collective.algorithm" },
    { "round_ns", "collective.round_ns" },
    { "algorithm_bandwidth_gbps", "collective.algorithm_bandwidth_gbps" },
    { "bus_bandwidth_gbps", "collective.bus_bandwidth_gbps" },
    { "share_of_peak", "collective.share_of_peak" },
};

static const Measure job_measures[] = {
    { "time_ns", "time_ns" },
    { "alone_ns", "alone_ns" },
    { "slowdown", "slowdown" },
};

static const Measure application_measures[] = {
    { "point_to_point_messages", "messages.point_to_point.count" },
    { "point_to_point_bytes", "messages.point_to_point.bytes" },
    { "collectives", "application.collectives" },
    { "computing_mean_ns", "application.computing_ns.mean" },
    { "waiting_mean_ns", "application.waiting_ns.mean" },
    { "computing_slowest_ns", "application.computing_ns.slowest" },
    { "waiting_slowest_ns", "application.waiting_ns.slowest" },
    { "flow_completion_p50_ns", "application.flow_completion_ns.p50" },
    { "flow_completion_p99_ns", "application.flow_completion_ns.p99" },
    { "flow_completion_max_ns", "application.flow_completion_ns.max" },
};

json_t *weft_json_at(json_t *document, const char *dotted_path)
{
    size_t length = strcspn(dotted_path, ".");
    json_t *value = json_object_getn(document, dotted_path, length);
    if (!value)
        return json_null();
    return dotted_path[length] ? weft_json_at(value, dotted_path + length + 1) : value;
}

/* A class's are columns such as "bulk.accepted_load". */
static void add_measures(json_t *row, json_t *part, const Measure *list, size_t count)
{
    const char *name = json_string_value(json_object_get(part, "name"));
    for (size_t i = 0; i < count; i++) {
        const char *path = list[i].path;
        if (name && !json_object_getn(part, path, strcspn(path, ".")))
            continue;
        g_autofree char *column = name ? g_strconcat(name, ".", list[i].column, NULL) : NULL;
        json_object_set(row, name ? column : list[i].column, weft_json_at(part, path));
    }
}

static void add_workload_measures(json_t *row, json_t *part)
{
    if (json_is_object(json_object_get(part, "collective")))
        add_measures(row, part, collective_measures, G_N_ELEMENTS(collective_measures));
    if (json_is_object(json_object_get(part, "application")))
        add_measures(row, part, application_measures, G_N_ELEMENTS(application_measures));
}

json_t *weft_run_summary(json_t *run)
{
    json_t *row = json_object();
    add_measures(row, run, measures, G_N_ELEMENTS(measures));
    json_object_set_new(row, "deadlocked", json_boolean(weft_document_deadlock(run)));
    add_workload_measures(row, run);
    json_t *classes = json_object_get(run, "classes");
    for (size_t i = 0; i < json_array_size(classes); i++) {
        add_measures(row, json_array_get(classes, i), measures, G_N_ELEMENTS(measures));
        add_workload_measures(row, json_array_get(classes, i));
    }
    json_t *jobs = json_object_get(run, "jobs");
    for (size_t i = 0; i < json_array_size(jobs) && json_array_size(classes) > 0; i++)
        add_measures(row, json_array_get(jobs, i), job_measures, G_N_ELEMENTS(job_measures));
    return row;
}

json_t *weft_document_deadlock(json_t *document)
{
    json_t *deadlock = json_object_get(document, "deadlock");
    if (json_is_object(deadlock))
        return deadlock;
    json_t *curves = json_object_get(document, "curves");
    for (size_t i = 0; i < json_array_size(curves); i++)
        if ((deadlock = weft_document_deadlock(json_array_get(curves, i))))
            return deadlock;
    return NULL;
}

bool weft_is_inconclusive(json_t *run)
{
    return g_strcmp0(json_string_value(json_object_get(run, "verdict")), "inconclusive") == 0;
}

json_t *weft_document_stuck(json_t *document)
{
    json_t *stuck = json_object_get(document, "stuck"), *runs = json_object_get(document, "runs");
    for (size_t i = 0; i < json_array_size(runs) && !json_is_object(stuck); i++)
        stuck = json_object_get(json_array_get(runs, i), "stuck");
    return json_is_object(stuck) ? stuck : NULL;
}

json_t *weft_document_loss(json_t *document)
{
    json_t *warnings = json_object_get(document, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        if (g_strcmp0(json_string_value(json_object_get(warning, "code")), WEFT_MESSAGES_LOST) == 0)
            return warning;
    }
    return NULL;
}

json_t *weft_document_fault(json_t *document)
{
    json_t *fault = weft_document_deadlock(document);
    if (!fault)
        fault = weft_document_stuck(document);
    if (!fault)
        fault = weft_document_loss(document);
    return fault ? fault : json_array_get(json_object_get(document, "faults"), 0);
}

json_t *weft_finding_located(json_t *finding, const char *place)
{
    json_t *copy = json_copy(finding);
    const char *message = json_string_value(json_object_get(finding, "message"));
    json_object_set_new(copy, "message", json_sprintf("%s: %s", place, message));
    return copy;
}
