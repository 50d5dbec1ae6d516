#include "run/background.h"

#include "scenario/estimates.h"

#include <math.h>

WeftJobWatch weft_watch_jobs(const WeftRun *run)
{
    WeftJobWatch watch = { 0 };
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        watch.running |= (uint32_t)weft_class_is_job(&run->mix.classes[i]) << i;
    return watch;
}

static bool is_over(const WeftRun *run, uint32_t job)
{
    WeftTransportCounts counts = run->backend->class_counts(run->simulation, job);
    if (counts.messages + counts.lost_messages < counts.begun_messages)
        return false;
    if (run->workload.generators[job])
        return weft_generator_is_spent(run->workload.generators[job]);
    return weft_execution_has_finished(run->workload.executions[job]);
}

bool weft_jobs_are_over(WeftJobWatch *watch, const WeftRun *run)
{
    while (watch->running && is_over(run, (uint32_t)__builtin_ctz(watch->running)))
        watch->running &= watch->running - 1;
    return !watch->running;
}

static bool outlasts_patience(const WeftRun *run, double quiet_ps, bool is_under_way)
{
    if (!weft_settings_is_auto(run->settings, "job.patience"))
        return quiet_ps > (double)weft_settings_time_ps(run->settings, "job.patience");
    if (quiet_ps <= fmax(WEFT_PS_PER_S / 1e3, 10 * weft_testbed_far_latency_ps(run->testbed)))
        return false;
    return quiet_ps > 4 * run->backend->longest_silence_ps(run->simulation, is_under_way);
}

/* As while a subnet is brought up. */
static bool nothing_has_begun(const WeftRun *run)
{
    return run->backend->class_counts(run->simulation, WEFT_NONE).sent_bytes == 0 &&
           run->backend->next_event_ps(run->simulation) != WEFT_NEVER;
}

bool weft_jobs_have_stalled(WeftJobWatch *watch, const WeftRun *run)
{
    uint64_t work_done = 0;
    bool is_under_way = false;
    for (uint32_t i = 0; i < run->mix.class_count; i++) {
        const WeftTrafficClass *class = &run->mix.classes[i];
        if (!weft_class_is_job(class))
            continue;
        WeftTransportCounts counts = run->backend->class_counts(run->simulation, i);
        work_done +=
            counts.sent_bytes + counts.received_bytes + counts.messages + counts.resent_packets;
        is_under_way |= counts.messages + counts.lost_messages < counts.begun_messages ||
                        counts.received_bytes + counts.forsaken_bytes < counts.sent_bytes;
        WeftTime planned_ps = run->backend->latest_message_ps(run->simulation, i);
        if (run->workload.executions[i])
            planned_ps = MAX(planned_ps, weft_execution_planned_ps(run->workload.executions[i]));
        watch->active_ps = MAX(watch->active_ps, MAX(planned_ps, class->traffic.start_ps));
    }
    if (work_done != watch->work_done || nothing_has_begun(run))
        watch->active_ps = MAX(watch->active_ps, run->now_ps);
    watch->work_done = work_done;
    return outlasts_patience(run, (double)(run->now_ps - watch->active_ps), is_under_way);
}

static bool is_background(const WeftRun *run, uint32_t index)
{
    return !weft_is_silent(&run->workload, index) && !weft_class_is_job(&run->mix.classes[index]);
}

bool weft_has_background(const WeftRun *run)
{
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        if (is_background(run, i))
            return true;
    return false;
}

void weft_stop_background(WeftRun *run)
{
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        if (run->mix.classes[i].traffic.repeats_endlessly && run->workload.executions[i])
            weft_execution_stop(run->workload.executions[i]);
        else if (is_background(run, i))
            run->backend->silence(run->simulation, i);
}
