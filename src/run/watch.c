#include "run/watch.h"

#include "results/verdict.h"
#include "run/pauses.h"
#include "run/samples.h"
#include "scenario/estimates.h"

#include <math.h>

enum {
    LOOKS_A_WINDOW = 64, /* for messages that have outlasted it */
};

bool weft_run_is_overspent(const WeftRun *run)
{
    return run->most_traversals > 0 && weft_run_traversals(run) > run->most_traversals;
}

static bool may_go_on(const WeftRun *run)
{
    return !weft_run_has_stopped(run) && !weft_run_is_overspent(run);
}

static void run_batch(WeftRun *run, WeftTime until_ps)
{
    WeftTime start_ps = run->now_ps;
    double earlier_traversals = weft_run_traversals(run);
    weft_run_advance(run, until_ps, NULL);
    run->traversals_per_ps =
        (weft_run_traversals(run) - earlier_traversals) / (double)MAX(until_ps - start_ps, 1);
    weft_run_report_progress(run, until_ps);
}

static WeftTime batch_end_ps(WeftTime start_ps, WeftTime length_ps, size_t batch, size_t count)
{
    return start_ps + (WeftTime)((WeftWideSum)length_ps * batch / count);
}

/* It pauses where a window would, since the pauses decide when a deadlock is found. */
void weft_run_pass(WeftRun *run, WeftTime length_ps)
{
    size_t count = weft_settings_count(run->settings, "run.batches");
    WeftTime start_ps = run->now_ps;
    for (size_t i = 1; i <= count && may_go_on(run); i++)
        run_batch(run, batch_end_ps(start_ps, length_ps, i, count));
    if (length_ps > 0)
        weft_run_doubt_routing(run);
    g_autofree WeftTally *unwanted = g_new0(WeftTally, 1);
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        run->backend->take_times(run->simulation, i, unwanted, unwanted);
}

/* When a network will be over the faults of a window, as far as can be told at a pause. */
typedef struct {
    WeftFaultSpan faults;
    WeftOutage outage; /* drops as of the last pause, losses as of the start */
    WeftTime end_ps;   /* 0 without faults */
} Recovery;

/* The backlog of an outage is given as long to drain as the outage lasted. */
static void follow_recovery(Recovery *recovery, const WeftRun *run)
{
    if (recovery->faults.first_ps > run->now_ps)
        return;
    WeftOutage now = run->backend->outage(run->simulation);
    if (now.dead_link_drops > recovery->outage.dead_link_drops || now.awaits_routes ||
        now.unanswered_losses > recovery->outage.unanswered_losses)
        recovery->end_ps = run->now_ps + MAX(run->now_ps - recovery->faults.last_ps, 1);
    recovery->outage.dead_link_drops = now.dead_link_drops;
}

/* Every second sample is one of a window twice as long. */
static void thin_out(WeftSample *samples, size_t count, uint32_t class_count)
{
    for (uint32_t i = 0; i < class_count; i++, samples += count + 1)
        for (size_t kept = 1; kept <= count / 2; kept++)
            samples[kept] = samples[2 * kept];
}

WeftWindow *weft_run_watch(WeftRun *run, WeftTime length_ps, WeftTime longest_ps)
{
    size_t count = weft_settings_count(run->settings, "run.batches");
    g_autofree WeftSample *samples = g_new0(WeftSample, run->mix.class_count * (count + 1));
    WeftWindow *window = weft_window_begin(run);
    Recovery recovery = { weft_fault_span(run->testbed, run->now_ps),
                          run->backend->outage(run->simulation), 0 };
    weft_samples_take(run, samples, count, 0);
    for (size_t i = 1; i <= count && may_go_on(run); i++) {
        run_batch(run, batch_end_ps(window->start_ps, length_ps, i, count));
        weft_samples_take(run, samples, count, i);
        if (length_ps > longest_ps / 2)
            continue;
        follow_recovery(&recovery, run);
        if (i == count && run->now_ps < recovery.end_ps) {
            thin_out(samples, count, run->mix.class_count);
            i = count / 2;
            length_ps *= 2;
            run->expected_end_ps = window->start_ps + length_ps;
        }
    }
    weft_window_end(run, window);
    if (may_go_on(run)) {
        weft_samples_judge(run->testbed, samples, count, window);
        weft_doubt_window(run->testbed, run->workload.load, window);
    }
    return window;
}

/* The pauses are for progress and the search for a deadlock. Their times do not depend on the
 * partitions, and so neither does the time at which one is found. */
static WeftTime next_pause_ps(const WeftRun *run)
{
    return run->now_ps + run->now_ps / 8 + 100 * WEFT_PS_PER_NS;
}

/* False if the jobs stalled, and the background has been stopped so that the network can drain. */
static bool run_beside_background(WeftRun *run)
{
    WeftJobWatch watch = weft_watch_jobs(run);
    while (!weft_run_has_stopped(run) && !weft_jobs_are_over(&watch, run)) {
        if (weft_jobs_have_stalled(&watch, run)) {
            weft_stop_background(run);
            return false;
        }
        weft_run_advance(run, next_pause_ps(run), &watch);
        weft_run_report_progress(run, run->now_ps);
    }
    return true;
}

WeftWindow *weft_run_finish(WeftRun *run)
{
    double least_ps = 0;
    for (uint32_t i = 0; i < run->mix.class_count; i++) {
        const WeftTrafficClass *class = &run->mix.classes[i];
        double count = weft_class_message_count(class);
        if (!weft_is_silent(&run->workload, i)) {
            run->expected_bytes += weft_job_bytes(class);
            run->expected_end_ps = MAX(run->expected_end_ps, weft_job_least_end_ps(class));
        }
        least_ps = fmax(least_ps, (double)class->traffic.start_ps +
                                      count * weft_class_message_gap_ps(class, 1));
    }
    WeftWindow *window = weft_window_begin(run);
    /* What cannot end in time even at full load is refused now, not after years of running. */
    if (least_ps >= (double)WEFT_END_OF_TIME)
        weft_run_advance(run, WEFT_END_OF_TIME, NULL);
    bool has_background = weft_has_background(run);
    if (has_background && run_beside_background(run))
        return weft_window_end(run, window);
    window->background_stopped_ps = has_background ? run->now_ps : 0;
    while (!weft_run_has_stopped(run) &&
           run->backend->next_event_ps(run->simulation) != WEFT_NEVER) {
        weft_run_advance(run, next_pause_ps(run), NULL);
        weft_run_report_progress(run, run->now_ps);
    }
    weft_window_end(run, window);
    if (!run->deadlock)
        window->length_ps =
            MAX(weft_traffic_end_ps(&window->all.transport), window->background_stopped_ps);
    return window;
}

double weft_job_time_ps(const WeftRun *run, const WeftWindow *window, uint32_t job)
{
    const WeftTransportCounts *counts = &window->classes[job].transport;
    const WeftExecution *execution = run->workload.executions[job];
    if (weft_run_has_stopped(run) || (execution && !weft_execution_has_finished(execution)) ||
        counts->messages < counts->begun_messages)
        return NAN;
    WeftTime start_ps = run->mix.classes[job].traffic.start_ps;
    return (double)MAX(weft_traffic_end_ps(counts) - start_ps, 0);
}

WeftMessageFates *weft_follow_messages(WeftRun *run, const WeftWindow *window)
{
    WeftTime step_ps = window->length_ps / LOOKS_A_WINDOW + 1;
    WeftTime end_ps = MIN(run->now_ps + 2 * window->length_ps, WEFT_END_OF_TIME - 1);
    int64_t lost = (int64_t)window->all.transport.lost_messages;
    bool is_futile = window->all.backlog_grows || window->background_stopped_ps;
    weft_message_watch_close(run->messages, run->now_ps);
    run->options.progress = (WeftProgress){ 0 };
    while (!is_futile && !weft_run_has_stopped(run) && run->now_ps < end_ps &&
           weft_message_watch_unfinished(run->messages) > lost)
        weft_run_advance(run, MIN(run->now_ps + step_ps, end_ps), NULL);
    return weft_message_watch_take_fates(run->messages);
}
