#include "results/parts.h"

#include "base/findings.h"
#include "base/json_values.h"

#include <inttypes.h>

static json_t *flow_times_to_json(const WeftTally *tally)
{
    if (tally->count == 0)
        return json_pack("{s:n, s:n, s:n, s:n, s:n}", "mean", "p50", "p90", "p99", "max");
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "mean", weft_json_ns(weft_tally_mean_ps(tally)),
                     "p50", weft_json_ns(weft_tally_quantile_ps(tally, 0.5)), "p90",
                     weft_json_ns(weft_tally_quantile_ps(tally, 0.9)), "p99",
                     weft_json_ns(weft_tally_quantile_ps(tally, 0.99)), "max",
                     weft_json_ns((double)tally->most_ps));
}

static void add_share(WeftRankTimes *sum, WeftRankTimes times, double share)
{
    sum->computing_ps += times.computing_ps * share;
    sum->waiting_ps += times.waiting_ps * share;
}

/* Means over the seeds. They are not known of a job that has not finished. */
static void add_rank_times(json_t *application, WeftOutcome *const *outcomes, size_t count,
                           uint32_t traffic_class)
{
    WeftRankTimes mean = { 0 }, slowest = { 0 };
    for (size_t seed = 0; seed < count; seed++) {
        const WeftExecutionTotals *totals = outcomes[seed]->applications[traffic_class];
        double share = totals->has_finished ? 1 / (double)count : (double)NAN;
        add_share(&mean, totals->mean, share);
        add_share(&slowest, totals->slowest, share);
    }
    json_object_set_new(application, "computing_ns",
                        json_pack("{s:o, s:o}", "mean", weft_json_ns(mean.computing_ps), "slowest",
                                  weft_json_ns(slowest.computing_ps)));
    json_object_set_new(application, "waiting_ns",
                        json_pack("{s:o, s:o}", "mean", weft_json_ns(mean.waiting_ps), "slowest",
                                  weft_json_ns(slowest.waiting_ps)));
    json_object_set_new(
        application, "slowest_rank",
        isnan(mean.waiting_ps)
            ? json_null()
            : weft_json_count(outcomes[0]->applications[traffic_class]->slowest_rank));
}

static json_t *omissions_to_json(const WeftTaskPlan *plan)
{
    g_autoptr(GArray) omissions = weft_task_plan_omissions(plan);
    json_t *list = json_array();
    for (guint i = 0; i < omissions->len; i++) {
        WeftOmission omission = g_array_index(omissions, WeftOmission, i);
        json_array_append_new(list, json_pack("{s:o, s:o}", "what", weft_json_text(omission.what),
                                              "count", weft_json_count(omission.count)));
    }
    return list;
}

static json_t *application_to_json(WeftOutcome *const *outcomes, size_t count,
                                   uint32_t traffic_class, const WeftExecutionCounts *counts)
{
    const WeftTaskPlan *plan = weft_testbed_mix(outcomes[0]->testbed).classes[traffic_class].tasks;
    const WeftTaskGraph *graph = plan->graph;
    /* Without its folder, which may have moved by the time of a rerun. */
    g_autofree char *name = g_path_get_basename(graph->origin);
    json_t *application = json_pack("{s:o, s:o, s:o}", "name", weft_json_text(name), "ranks",
                                    weft_json_count(graph->rank_count), "collectives",
                                    weft_json_count(counts->collectives));
    add_rank_times(application, outcomes, count, traffic_class);
    json_object_set_new(application, "flow_completion_ns", flow_times_to_json(&counts->flow_times));
    json_t *unreceived = outcomes[0]->unreceived[traffic_class];
    json_object_set(application, "unreceived", unreceived ? unreceived : json_null());
    json_object_set_new(application, "not_replayed", omissions_to_json(plan));
    return application;
}

void weft_add_application(json_t *document, WeftOutcome *const *outcomes, size_t count,
                          uint32_t traffic_class)
{
    g_autofree WeftExecutionCounts *counts = g_new0(WeftExecutionCounts, 1);
    uint32_t found = 0, last = 0;
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++) {
        if (!outcomes[0]->applications[i] || (traffic_class != WEFT_NONE && traffic_class != i))
            continue;
        for (size_t seed = 0; seed < count; seed++)
            weft_execution_counts_add(counts, &outcomes[seed]->applications[i]->counts);
        found++;
        last = i;
    }
    json_object_set_new(json_object_get(document, "messages"), "point_to_point",
                        found ? json_pack("{s:o, s:o}", "count", weft_json_count(counts->messages),
                                          "bytes", weft_json_count(counts->bytes))
                              : json_null());
    json_object_set_new(document, "application",
                        found == 1 ? application_to_json(outcomes, count, last, counts)
                                   : json_null());
}

static void warn_of_omissions(const WeftTaskPlan *plan, json_t *warnings)
{
    g_autoptr(GArray) omissions = weft_task_plan_omissions(plan);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < omissions->len; i++) {
        WeftOmission omission = g_array_index(omissions, WeftOmission, i);
        g_string_append_printf(list, "%s%s: %" PRIu64, i ? "; " : "", omission.what,
                               omission.count);
    }
    if (list->len)
        weft_add_finding(warnings, "not-replayed", "%s holds what was not replayed as it is (%s)",
                         plan->graph->origin, list->str);
}

void weft_warn_of_applications(const WeftOutcome *outcome, json_t *warnings)
{
    WeftTrafficMix mix = weft_testbed_mix(outcome->testbed);
    for (uint32_t i = 0; i < mix.class_count; i++) {
        if (outcome->applications[i])
            warn_of_omissions(mix.classes[i].tasks, warnings);
        if (outcome->unreceived[i])
            weft_add_finding(warnings, "messages-unreceived", "%s",
                             json_string_value(json_object_get(outcome->unreceived[i], "message")));
    }
}
