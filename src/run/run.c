#include "run/run.h"

#include "base/memory.h"
#include "results/link_results.h"
#include "results/stuck.h"
#include "run/fluid.h"
#include "run/pauses.h"
#include "run/run_length.h"
#include "run/slowdown.h"
#include "run/watch.h"
#include "scenario/classes.h"
#include "scenario/flow_limits.h"
#include "scenario/footprint.h"

#include <math.h>
#include <string.h>

#define POWER_ON_WATCH_PS (10000 * WEFT_PS_PER_NS)

static void postpone_traffic(const WeftRun *run, WeftTime start_ps)
{
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        if (run->workload.generators[i])
            weft_generator_postpone(run->workload.generators[i], start_ps);
}

/* Endless traffic waits for a network that starts from power-on, and so has no backlog from it. */
static void power_on(WeftRun *run)
{
    if (!run->backend->is_starting(run->simulation))
        return;
    postpone_traffic(run, WEFT_NEVER);
    while (!weft_run_has_stopped(run) && run->backend->is_starting(run->simulation)) {
        WeftTime next_ps = run->backend->next_event_ps(run->simulation);
        if (next_ps == WEFT_NEVER)
            return;
        weft_run_advance(
            run, (MAX(next_ps, run->now_ps) / POWER_ON_WATCH_PS + 1) * POWER_ON_WATCH_PS, NULL);
    }
    run->origin_ps = run->now_ps;
    postpone_traffic(run, run->now_ps);
    run->backend->wake_hosts(run->simulation, run->now_ps);
}

/* With a set warm-up, the length is found on a simulation of its own. */
static WeftTime find_duration_apart(WeftRun *run)
{
    WeftSideRun side = { weft_settings_steps(run->settings), "finding the duration" };
    WeftRunOptions options = run->options;
    options.progress = (WeftProgress){ weft_report_as_step, &side };
    g_autoptr(WeftRun) pilot = weft_run_new(run->testbed, run->workload.load, &options);
    power_on(pilot);
    WeftTime duration_ps = weft_warm_up(pilot);
    run->error = g_steal_pointer(&pilot->error);
    /* The real run will meet the same deadlock. */
    return pilot->deadlock ? MAX(pilot->now_ps, 1) * 2 : duration_ps;
}

static WeftWindow *warm_up_and_measure(WeftRun *run)
{
    bool has_duration = !weft_settings_is_auto(run->settings, "run.duration");
    WeftTime duration_ps = has_duration ? weft_settings_time_ps(run->settings, "run.duration") : 0;
    power_on(run);
    if (weft_settings_is_auto(run->settings, "run.warmup")) {
        WeftTime needed_ps = weft_warm_up(run);
        if (has_duration)
            weft_approach_fault(run, duration_ps);
        else
            duration_ps = needed_ps;
    } else {
        WeftTime warmup_ps = weft_settings_time_ps(run->settings, "run.warmup");
        duration_ps = has_duration ? duration_ps : find_duration_apart(run);
        run->expected_end_ps = run->now_ps + warmup_ps + duration_ps;
        weft_run_pass(run, warmup_ps);
    }
    if (!has_duration)
        return weft_measure_through_faults(run, duration_ps);
    run->expected_end_ps = run->now_ps + duration_ps;
    return weft_run_watch(run, duration_ps, duration_ps);
}

static void note_offers(WeftOutcome *outcome)
{
    const WeftTestbed *testbed = outcome->testbed;
    outcome->all.load = weft_testbed_offered_load(testbed, outcome->load);
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    outcome->all.sender_bits_per_s = mix.sender_bits_per_s;
    if (mix.class_count == 1)
        outcome->all.bound = mix.classes[0].bound;
    for (uint32_t i = 0; i < mix.class_count; i++) {
        const WeftTrafficClass *class = &mix.classes[i];
        outcome->classes[i] = (WeftOffered){ weft_class_load(class, outcome->load),
                                             class->sender_bits_per_s, class->bound };
    }
}

/* NULL unless the seed drew faults. */
static double *copy_drawn_rates(WeftRoutedGraph routed)
{
    if (!weft_has_drawn_fault(routed.damage->faults) &&
        !weft_has_drawn_fault(routed.damage->degraded))
        return NULL;
    double *bits_per_s = g_new(double, routed.fabric->port_count);
    for (uint32_t port = 0; port < routed.fabric->port_count; port++)
        bits_per_s[port] =
            routed.fabric->ports[port].peer == WEFT_NONE ? 0 : routed.bits_per_s[port];
    return bits_per_s;
}

static void note_executions(WeftOutcome *outcome, const WeftRun *run)
{
    for (uint32_t i = 0; i < run->mix.class_count; i++) {
        const WeftTrafficClass *class = &run->mix.classes[i];
        if (!class->tasks)
            continue;
        WeftExecutionTotals *totals = outcome->applications[i] =
            class->tasks->is_application ? weft_execution_totals(run->workload.executions[i])
                                         : NULL;
        if (class->traffic.training && totals && totals->has_finished)
            outcome->steps[i] =
                weft_step_times_new(class->traffic.training, run->workload.executions[i]);
        if (outcome->deadlock || class->traffic.message_count == 0)
            continue;
        g_autoptr(WeftLeftovers) left =
            weft_leftovers_new(run->workload.executions[i], WEFT_MOST_LISTED_RANKS);
        outcome->stuck[i] =
            weft_stuck_to_json(weft_testbed_routed(run->testbed).fabric, class, left);
        outcome->unreceived[i] = weft_unreceived_to_json(class, left);
    }
}

static WeftOutcome *run_all_classes(const WeftTestbed *testbed, double load,
                                    const WeftRunOptions *options, GError **error)
{
    g_autoptr(WeftRun) run = weft_run_new(testbed, load, options);
    weft_run_report_progress(run, 0);
    g_autoptr(WeftWindow) window = weft_testbed_is_finite(testbed)      ? weft_run_finish(run)
                                   : weft_asks_for_flows(run->settings) ? weft_measure_fluid(run)
                                                                        : warm_up_and_measure(run);
    WeftFinalState final = run->backend->finish(run->simulation, run->now_ps,
                                                !run->error && !options->is_probe, &run->error);
    if (!weft_world_agree(run->options.world, &run->error)) {
        json_decref(final.machine);
        json_decref(final.groups);
        g_propagate_error(error, g_steal_pointer(&run->error));
        return NULL;
    }
    WeftOutcome *outcome = g_new(WeftOutcome, 1);
    *outcome = (WeftOutcome){
        .testbed = testbed,
        .settings = weft_settings_copy(run->settings),
        .load = load,
        .lists_links = options->lists_links,
        .window = g_steal_pointer(&window),
        .network = run->backend->network_counts(run->simulation),
        .transport = run->backend->class_counts(run->simulation, WEFT_NONE),
        .final = final,
        .deadlock = g_steal_pointer(&run->deadlock),
        .end_ps = run->now_ps,
        .world = run->options.world,
        .threads = run->options.threads,
        .setup_s = run->setup_s,
        .wall_s = run->wall_s,
    };
    memcpy(outcome->delivered_bytes, run->delivered_bytes, sizeof outcome->delivered_bytes);
    if (weft_world_rank(options->world) == 0)
        outcome->bits_per_s = copy_drawn_rates(weft_testbed_routed(testbed));
    if (run->depths)
        outcome->depths = weft_depth_watch_finish(
            run->depths, options->world, outcome->window->start_ps + outcome->window->length_ps);
    note_offers(outcome);
    note_executions(outcome, run);
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        if (weft_class_is_job(&run->mix.classes[i]))
            outcome->jobs[i] = (WeftJobOutcome){ weft_job_time_ps(run, outcome->window, i), NAN,
                                                 run->backend->job_waits(run->simulation, i) };
    outcome->messages = run->messages ? weft_follow_messages(run, outcome->window) : NULL;
    if (!run->error)
        return outcome;
    g_propagate_error(error, g_steal_pointer(&run->error));
    weft_outcome_free(outcome);
    return NULL;
}

WeftOutcome *weft_testbed_run(const WeftTestbed *testbed, double load,
                              const WeftRunOptions *options, GError **error)
{
    g_autoptr(WeftOutcome) outcome = run_all_classes(testbed, load, options, error);
    if (!outcome || !weft_time_jobs_alone(outcome, options->threads, error))
        return NULL;
    /* Only now, so that they take the room that the simulations have left. */
    weft_window_gather_links(outcome->window, options->world,
                             weft_testbed_routed(testbed).fabric->port_count);
    outcome->peak_rss_bytes = weft_world_maximum(options->world, weft_peak_rss_bytes());
    return g_steal_pointer(&outcome);
}

void weft_note_if_flows_suit(const WeftTestbed *testbed, const WeftRunOptions *options)
{
    if (options->suits_flows && !g_atomic_int_get(options->suits_flows))
        g_atomic_int_set(options->suits_flows, weft_flows_would_answer(testbed));
}

WeftRunResult weft_run(const WeftFabric *fabric, const WeftSettings *settings,
                       const WeftRunOptions *options, GError **error)
{
    WeftSeries seeds = { options->progress, 0, weft_settings_count(settings, "run.seeds") };
    WeftRunOptions own = *options;
    own.samples_queues = true;
    own.times_messages = options->flows != NULL;
    own.progress = (WeftProgress){ weft_report_series, &seeds };
    double kept_bytes = (double)((weft_count_classes(settings) + 1) * sizeof(WeftTrafficWindow) +
                                 fabric->port_count * sizeof(WeftLinkCounts));
    bool fits = weft_memory_check((double)seeds.count * kept_bytes, "pooling run.seeds", error);
    if (!weft_world_all(options->world, fits, error))
        return (WeftRunResult){ 0 };
    g_autoptr(WeftTestbed) first = NULL;
    g_autoptr(GPtrArray) outcomes =
        g_ptr_array_new_with_free_func((GDestroyNotify)weft_outcome_free);
    for (; seeds.done < seeds.count; seeds.done++) {
        g_autoptr(WeftTestbed) testbed =
            weft_testbed_for_seed(fabric, settings, seeds.done, options->world, error);
        if (!weft_world_all(options->world, testbed != NULL, error))
            return (WeftRunResult){ 0 };
        if (options->forewarn && weft_testbed_forewarning(testbed))
            options->forewarn(weft_testbed_forewarning(testbed));
        weft_note_if_flows_suit(testbed, options);
        WeftOutcome *outcome = weft_testbed_run(testbed, weft_testbed_load(testbed), &own, error);
        if (!outcome)
            return (WeftRunResult){ 0 };
        g_ptr_array_add(outcomes, outcome);
        if (own.flows && weft_world_rank(options->world) == 0)
            weft_write_message_rows(own.flows, weft_testbed_routed(testbed).fabric,
                                    outcome->messages->rows);
        own.flows = NULL;
        own.samples_queues = false;
        if (!first)
            first = g_steal_pointer(&testbed);
        /* A later seed's own is freed here, and the result describes the first's. */
        outcome->testbed = first;
    }
    if (weft_world_rank(options->world) > 0)
        return (WeftRunResult){ .document = json_object() };
    WeftOutcome *const *all = (WeftOutcome *const *)outcomes->pdata;
    WeftRunResult result = weft_result_of_outcomes(all, outcomes->len);
    result.drawing = weft_draw_outcomes(all, outcomes->len);
    json_object_set_new(result.document, "drawing", result.drawing);
    return result;
}
