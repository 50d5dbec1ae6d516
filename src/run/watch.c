#include "run/watch.h"

#include "results/verdict.h"
#include "run/pauses.h"
#include "run/recovery.h"
#include "run/samples.h"
#include "scenario/estimates.h"

#include <math.h>

bool weft_simulation_is_overspent(const WeftSimulation *simulation)
{
    return simulation->most_traversals > 0 &&
           weft_simulation_traversals(simulation) > simulation->most_traversals;
}

static bool may_go_on(const WeftSimulation *simulation)
{
    return !weft_simulation_has_stopped(simulation) && !weft_simulation_is_overspent(simulation);
}

static void run_batch(WeftSimulation *simulation, WeftTime until_ps)
{
    WeftTime start_ps = simulation->now_ps;
    double earlier_traversals = weft_simulation_traversals(simulation);
    weft_simulation_advance(simulation, until_ps, NULL);
    simulation->traversals_per_ps = (weft_simulation_traversals(simulation) - earlier_traversals) /
                                    (double)MAX(until_ps - start_ps, 1);
    weft_simulation_report_progress(simulation, until_ps);
}

static WeftTime batch_end_ps(WeftTime start_ps, WeftTime length_ps, size_t batch, size_t count)
{
    return start_ps + (WeftTime)((WeftWideSum)length_ps * batch / count);
}

/* It pauses where a window would, since the pauses decide when a deadlock is found. */
void weft_simulation_pass(WeftSimulation *simulation, WeftTime length_ps)
{
    size_t count = weft_settings_count(simulation->testbed->settings, "run.batches");
    WeftTime start_ps = simulation->now_ps;
    for (size_t i = 1; i <= count && may_go_on(simulation); i++)
        run_batch(simulation, batch_end_ps(start_ps, length_ps, i, count));
    if (length_ps > 0)
        weft_simulation_doubt_routing(simulation);
    g_autofree WeftTally *unwanted = g_new0(WeftTally, 1);
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        weft_transport_take_times(simulation->transport, i, unwanted, unwanted);
}

/* Every second sample is one of a window twice as long. */
static void thin_out(WeftSample *samples, size_t count, uint32_t class_count)
{
    for (uint32_t i = 0; i < class_count; i++, samples += count + 1)
        for (size_t kept = 1; kept <= count / 2; kept++)
            samples[kept] = samples[2 * kept];
}

WeftWindow *weft_simulation_watch(WeftSimulation *simulation, WeftTime length_ps,
                                  WeftTime longest_ps)
{
    const WeftTestbed *testbed = simulation->testbed;
    size_t count = weft_settings_count(testbed->settings, "run.batches");
    g_autofree WeftSample *samples = g_new0(WeftSample, testbed->class_count * (count + 1));
    WeftWindow *window = weft_window_begin(simulation);
    WeftRecovery recovery = weft_recovery_begin(simulation);
    weft_samples_take(simulation, samples, count, 0);
    for (size_t i = 1; i <= count && may_go_on(simulation); i++) {
        run_batch(simulation, batch_end_ps(window->start_ps, length_ps, i, count));
        weft_samples_take(simulation, samples, count, i);
        if (length_ps > longest_ps / 2)
            continue;
        weft_recovery_follow(&recovery, simulation);
        if (i == count && simulation->now_ps < recovery.end_ps) {
            thin_out(samples, count, testbed->class_count);
            i = count / 2;
            length_ps *= 2;
            simulation->expected_end_ps = window->start_ps + length_ps;
        }
    }
    weft_window_end(simulation, window);
    if (may_go_on(simulation)) {
        weft_samples_judge(testbed, samples, count, window);
        weft_doubt_window(testbed, simulation->load, window);
    }
    return window;
}

/* The pauses are for progress and the search for a deadlock. Their times do not depend on the
 * partitions, and so neither does the time at which one is found. */
static WeftTime next_pause_ps(const WeftSimulation *simulation)
{
    return simulation->now_ps + simulation->now_ps / 8 + 100 * WEFT_PS_PER_NS;
}

/* False if the jobs stalled, and the background has been stopped so that the network can drain. */
static bool run_beside_background(WeftSimulation *simulation)
{
    WeftJobWatch watch = weft_watch_jobs(simulation);
    while (!weft_simulation_has_stopped(simulation) && !weft_jobs_are_over(&watch, simulation)) {
        if (weft_jobs_have_stalled(&watch, simulation)) {
            weft_stop_background(simulation);
            return false;
        }
        weft_simulation_advance(simulation, next_pause_ps(simulation), &watch);
        weft_simulation_report_progress(simulation, simulation->now_ps);
    }
    return true;
}

WeftWindow *weft_simulation_finish(WeftSimulation *simulation)
{
    const WeftEngine *engine = weft_network_engine(simulation->network);
    double least_ps = 0;
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++) {
        const WeftTrafficClass *class = &simulation->testbed->classes[i];
        double count = weft_class_message_count(class);
        if (simulation->generators[i] || simulation->executions[i]) {
            simulation->expected_bytes += weft_job_bytes(class);
            simulation->expected_end_ps =
                MAX(simulation->expected_end_ps, weft_job_least_end_ps(class));
        }
        least_ps = fmax(least_ps, (double)class->traffic.start_ps +
                                      count * weft_class_message_gap_ps(class, 1));
    }
    WeftWindow *window = weft_window_begin(simulation);
    /* What cannot end in time even at full load is refused now, not after years of running. */
    if (least_ps >= (double)WEFT_END_OF_TIME)
        weft_simulation_advance(simulation, WEFT_END_OF_TIME, NULL);
    bool has_background = weft_has_background(simulation);
    if (has_background && run_beside_background(simulation))
        return weft_window_end(simulation, window);
    window->background_stopped_ps = has_background ? simulation->now_ps : 0;
    while (!weft_simulation_has_stopped(simulation) &&
           weft_engine_earliest_ps(engine) != WEFT_NEVER) {
        weft_simulation_advance(simulation, next_pause_ps(simulation), NULL);
        weft_simulation_report_progress(simulation, simulation->now_ps);
    }
    weft_window_end(simulation, window);
    if (!simulation->deadlock)
        window->length_ps =
            MAX(weft_traffic_end_ps(&window->all.transport), window->background_stopped_ps);
    return window;
}

double weft_job_time_ps(const WeftSimulation *simulation, const WeftWindow *window, uint32_t job)
{
    const WeftTransportCounts *counts = &window->classes[job].transport;
    const WeftExecution *execution = simulation->executions[job];
    if (weft_simulation_has_stopped(simulation) ||
        (execution && !weft_execution_has_finished(execution)) ||
        counts->messages < counts->begun_messages)
        return NAN;
    WeftTime start_ps = simulation->testbed->classes[job].traffic.start_ps;
    return (double)MAX(weft_traffic_end_ps(counts) - start_ps, 0);
}
