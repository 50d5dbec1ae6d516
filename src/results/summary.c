#include "results/summary.h"

#include <glib.h>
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

static const Measure nccl_measures[] = {
    { "collective_protocol", "collective.protocol" },
    { "collective_channels", "collective.channels" },
};

static const Measure slowdown_measures[] = {
    { "message_slowdown_p50", "message_slowdown.p50" },
    { "message_slowdown_p99", "message_slowdown.p99" },
};

static const Measure ethernet_measures[] = {
    { "pauses", "ethernet.pauses" },
    { "marks", "ethernet.marks" },
    { "trims", "ethernet.trims" },
    { "drops", "ethernet.drops" },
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

static const Measure training_measures[] = {
    { "step_ns", "training.step_ns" },
    { "tokens_per_s", "training.tokens_per_s" },
    { "mfu", "training.mfu" },
    { "step_computing_ns", "training.computing_ns" },
    { "bubble_ns", "training.bubble_ns" },
    { "straggler_ns", "training.straggler_ns" },
    { "exposed_ns", "training.exposed_ns.total" },
    { "exposed_tensor_ns", "training.exposed_ns.tensor" },
    { "exposed_context_ns", "training.exposed_ns.context" },
    { "exposed_expert_ns", "training.exposed_ns.expert" },
    { "exposed_pipeline_ns", "training.exposed_ns.pipeline" },
    { "exposed_data_ns", "training.exposed_ns.data" },
    { "batch", "training.batch" },
    { "split", "training.split.summary" },
};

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
    if (json_is_object(json_object_get(part, "training")))
        add_measures(row, part, training_measures, G_N_ELEMENTS(training_measures));
    if (json_is_string(weft_json_at(part, "collective.protocol")))
        add_measures(row, part, nccl_measures, G_N_ELEMENTS(nccl_measures));
    if (json_is_object(json_object_get(part, "application")))
        add_measures(row, part, application_measures, G_N_ELEMENTS(application_measures));
}

json_t *weft_run_summary(json_t *run)
{
    json_t *row = json_object();
    add_measures(row, run, measures, G_N_ELEMENTS(measures));
    json_object_set_new(row, "deadlocked",
                        json_boolean(json_is_object(json_object_get(run, "deadlock"))));
    /* Rows of packets keep to the columns that scripts count on. */
    json_t *fidelity = json_object_get(run, "fidelity");
    if (g_strcmp0(json_string_value(fidelity), "flow") == 0)
        json_object_set(row, "fidelity", fidelity);
    add_workload_measures(row, run);
    json_t *classes = json_object_get(run, "classes");
    for (size_t i = 0; i < json_array_size(classes); i++) {
        add_measures(row, json_array_get(classes, i), measures, G_N_ELEMENTS(measures));
        add_workload_measures(row, json_array_get(classes, i));
    }
    json_t *jobs = json_object_get(run, "jobs");
    for (size_t i = 0; i < json_array_size(jobs) && json_array_size(classes) > 0; i++)
        add_measures(row, json_array_get(jobs, i), job_measures, G_N_ELEMENTS(job_measures));
    if (json_object_get(run, "message_slowdown"))
        add_measures(row, run, slowdown_measures, G_N_ELEMENTS(slowdown_measures));
    if (json_object_get(run, "ethernet"))
        add_measures(row, run, ethernet_measures, G_N_ELEMENTS(ethernet_measures));
    return row;
}

void weft_summarize_faults(json_t *row, json_t *run)
{
    static const char *const costs[] = { "hosts_cut_off", "packets_lost", "messages_lost" };
    json_t *cost = json_object_get(run, "fault_cost");
    json_object_set(row, "routing", weft_json_at(run, "routing.algorithm"));
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        json_object_set_new(row, costs[i],
                            json_is_null(cost) ? json_integer(0)
                                               : json_incref(weft_json_at(cost, costs[i])));
}

void weft_summarize_design(json_t *row, json_t *run)
{
    static const char *const keys[] = {
        "offered_load", "accepted_load", "saturated", "throughput_gbps", "latency_ns",
        "hops_mean",    "completion_ns", "verdict",   "fidelity",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(row, keys[i], json_object_get(run, keys[i]));
}

const char *weft_summary_lacks(json_t *run)
{
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        /* The first results had no verdict. */
        if (!weft_json_find(run, measures[i].path) && !g_str_equal(measures[i].path, "verdict"))
            return measures[i].path;
    return NULL;
}
