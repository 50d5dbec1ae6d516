#include "results/link_results.h"
#include "results/outcome.h"
#include "results/stuck.h"
#include "run/pauses.h"
#include "run/power_on.h"
#include "run/run_length.h"
#include "run/slowdown.h"
#include "run/waits.h"
#include "run/watch.h"
#include "scenario/classes.h"
#include "scenario/footprint.h"

#include <math.h>
#include <string.h>

/* With a set warm-up, the length is found on a simulation of its own. */
static WeftTime find_duration_apart(WeftSimulation *simulation)
{
    WeftSideRun side = { weft_settings_steps(simulation->testbed->settings),
                         "finding the duration" };
    WeftRunOptions options = { .threads = simulation->threads,
                               .world = simulation->world,
                               .is_probe = simulation->is_probe,
                               .progress = { weft_report_as_step, &side } };
    g_autoptr(WeftSimulation) pilot =
        weft_simulation_new(simulation->testbed, simulation->load, &options);
    weft_simulation_power_on(pilot);
    WeftTime duration_ps = weft_warm_up(pilot);
    simulation->error = g_steal_pointer(&pilot->error);
    /* The real run will meet the same deadlock. */
    return pilot->deadlock ? MAX(pilot->now_ps, 1) * 2 : duration_ps;
}

static WeftWindow *warm_up_and_measure(WeftSimulation *simulation)
{
    const WeftSettings *settings = simulation->testbed->settings;
    bool has_duration = !weft_settings_is_auto(settings, "run.duration");
    WeftTime duration_ps = has_duration ? weft_settings_time_ps(settings, "run.duration") : 0;
    weft_simulation_power_on(simulation);
    if (weft_settings_is_auto(settings, "run.warmup")) {
        WeftTime needed_ps = weft_warm_up(simulation);
        if (has_duration)
            weft_approach_fault(simulation, duration_ps);
        else
            duration_ps = needed_ps;
    } else {
        WeftTime warmup_ps = weft_settings_time_ps(settings, "run.warmup");
        duration_ps = has_duration ? duration_ps : find_duration_apart(simulation);
        simulation->expected_end_ps = simulation->now_ps + warmup_ps + duration_ps;
        weft_simulation_pass(simulation, warmup_ps);
    }
    if (!has_duration)
        return weft_measure_through_faults(simulation, duration_ps);
    simulation->expected_end_ps = simulation->now_ps + duration_ps;
    return weft_simulation_watch(simulation, duration_ps, duration_ps);
}

static void note_offers(WeftOutcome *outcome)
{
    const WeftTestbed *testbed = outcome->testbed;
    outcome->all.load = weft_testbed_offered_load(testbed, outcome->load);
    outcome->all.sender_bits_per_s = testbed->sender_bits_per_s;
    if (testbed->class_count == 1)
        outcome->all.bound = testbed->classes[0].bound;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTrafficClass *class = &testbed->classes[i];
        outcome->classes[i] = (WeftOffered){ weft_class_load(class, outcome->load),
                                             class->sender_bits_per_s, class->bound };
    }
}

static double *copy_live_rates(const WeftTestbed *testbed)
{
    const WeftFabric *fabric = testbed->fabric;
    double *bits_per_s = g_new(double, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        bits_per_s[port] =
            fabric->ports[port].peer == WEFT_NONE ? 0 : testbed->network.bits_per_s[port];
    return bits_per_s;
}

static void note_executions(WeftOutcome *outcome, const WeftSimulation *simulation)
{
    const WeftTestbed *testbed = simulation->testbed;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTrafficClass *class = &testbed->classes[i];
        if (!class->tasks)
            continue;
        if (class->tasks->is_application)
            outcome->applications[i] = weft_execution_totals(simulation->executions[i]);
        if (outcome->deadlock || class->traffic.message_count == 0)
            continue;
        g_autoptr(WeftLeftovers) left =
            weft_leftovers_new(simulation->executions[i], WEFT_MOST_LISTED_RANKS);
        outcome->stuck[i] = weft_stuck_to_json(testbed->fabric, class, left);
        outcome->unreceived[i] = weft_unreceived_to_json(class, left);
    }
}

static WeftOutcome *run_all_classes(const WeftTestbed *testbed, double load,
                                    const WeftRunOptions *options, GError **error)
{
    g_autoptr(WeftSimulation) simulation = weft_simulation_new(testbed, load, options);
    weft_simulation_report_progress(simulation, 0);
    g_autoptr(WeftWindow) window = weft_testbed_is_finite(testbed)
                                       ? weft_simulation_finish(simulation)
                                       : warm_up_and_measure(simulation);
    g_autoptr(json_t) machine = NULL;
    if (simulation->machine_run && !simulation->error && !options->is_probe)
        machine = testbed->machine->behaviour->finish(simulation->machine_run, simulation->network,
                                                      simulation->now_ps, &simulation->error);
    if (!weft_world_agree(simulation->world, &simulation->error)) {
        g_propagate_error(error, g_steal_pointer(&simulation->error));
        return NULL;
    }
    WeftOutcome *outcome = g_new(WeftOutcome, 1);
    *outcome = (WeftOutcome){
        .testbed = testbed,
        .settings = weft_settings_copy(testbed->settings),
        .load = load,
        .lists_links = options->lists_links,
        .window = g_steal_pointer(&window),
        .network = weft_network_counts(simulation->network),
        .transport = weft_transport_counts(simulation->transport),
        .packets_in_flight = weft_network_packets_in_flight(simulation->network),
        .deadlock = g_steal_pointer(&simulation->deadlock),
        .end_ps = simulation->now_ps,
        .machine = g_steal_pointer(&machine),
        .groups =
            simulation->aggregation ? weft_aggregation_to_json(simulation->aggregation) : NULL,
        .events = weft_engine_events_handled(weft_network_engine(simulation->network)),
        .world = simulation->world,
        .threads = simulation->threads,
        .setup_s = testbed->setup_s + simulation->setup_s,
        .wall_s = simulation->wall_s,
    };
    memcpy(outcome->delivered_bytes, simulation->delivered_bytes, sizeof outcome->delivered_bytes);
    if (weft_world_rank(options->world) == 0 && (weft_has_drawn_fault(testbed->damage->faults) ||
                                                 weft_has_drawn_fault(testbed->damage->degraded)))
        outcome->bits_per_s = copy_live_rates(testbed);
    note_offers(outcome);
    note_executions(outcome, simulation);
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (weft_class_is_job(&testbed->classes[i]))
            outcome->jobs[i] = (WeftJobOutcome){ weft_job_time_ps(simulation, outcome->window, i),
                                                 NAN, weft_job_waits(simulation, i) };
    return outcome;
}

WeftOutcome *weft_testbed_run(const WeftTestbed *testbed, double load,
                              const WeftRunOptions *options, GError **error)
{
    g_autoptr(WeftOutcome) outcome = run_all_classes(testbed, load, options, error);
    if (!outcome || !weft_time_jobs_alone(outcome, options->threads, error))
        return NULL;
    /* Only now, so that they take the room that the simulations have left. */
    weft_window_gather_links(outcome->window, options->world, testbed->fabric->port_count);
    outcome->peak_rss_bytes = weft_world_maximum(options->world, weft_peak_rss_bytes());
    return g_steal_pointer(&outcome);
}

void weft_report_series(void *context, double share_done)
{
    const WeftSeries *series = context;
    if (series->whole.report)
        series->whole.report(series->whole.context,
                             ((double)series->done + share_done) / (double)series->count);
}

void weft_report_as_step(void *context, double share_done)
{
    const WeftSideRun *run = context;
#pragma omp critical(weft_steps)
    weft_report_step(run->steps, run->name, share_done, 1);
}

json_t *weft_run(const WeftFabric *fabric, const WeftSettings *settings,
                 const WeftRunOptions *options, GError **error)
{
    WeftSeries seeds = { options->progress, 0, weft_settings_count(settings, "run.seeds") };
    WeftRunOptions own = *options;
    own.progress = (WeftProgress){ weft_report_series, &seeds };
    double kept_bytes = (double)((weft_count_classes(settings) + 1) * sizeof(WeftTrafficWindow) +
                                 fabric->port_count * sizeof(WeftLinkCounts));
    bool fits = weft_memory_check((double)seeds.count * kept_bytes, "pooling run.seeds", error);
    if (!weft_world_all(options->world, fits, error))
        return NULL;
    g_autoptr(WeftTestbed) first = NULL;
    g_autoptr(GPtrArray) outcomes =
        g_ptr_array_new_with_free_func((GDestroyNotify)weft_outcome_free);
    for (; seeds.done < seeds.count; seeds.done++) {
        g_autoptr(WeftTestbed) testbed =
            weft_testbed_for_seed(fabric, settings, seeds.done, options->world, error);
        if (!weft_world_all(options->world, testbed != NULL, error))
            return NULL;
        if (options->forewarn && weft_testbed_forewarning(testbed))
            options->forewarn(weft_testbed_forewarning(testbed));
        WeftOutcome *outcome = weft_testbed_run(testbed, weft_testbed_load(testbed), &own, error);
        if (!outcome)
            return NULL;
        g_ptr_array_add(outcomes, outcome);
        if (!first)
            first = g_steal_pointer(&testbed);
    }
    if (weft_world_rank(options->world) > 0)
        return json_object();
    WeftOutcome *const *all = (WeftOutcome *const *)outcomes->pdata;
    json_t *document = weft_outcomes_to_json(all, outcomes->len);
    json_object_set_new(document, "drawing", weft_draw_outcomes(all, outcomes->len));
    return document;
}
