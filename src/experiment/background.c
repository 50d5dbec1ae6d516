#include "experiment/background.h"

#include "experiment/estimates.h"

#include <math.h>

WeftJobWatch weft_watch_jobs(const WeftSimulation *simulation)
{
    WeftJobWatch watch = { 0 };
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        watch.running |= (uint32_t)weft_class_is_job(&simulation->testbed->classes[i]) << i;
    return watch;
}

static bool is_over(const WeftSimulation *simulation, uint32_t job)
{
    WeftTransportCounts counts = weft_transport_counts_of(simulation->transport, job);
    if (counts.messages + counts.lost_messages < counts.begun_messages)
        return false;
    if (simulation->generators[job])
        return weft_generator_is_spent(simulation->generators[job]);
    return weft_execution_has_finished(simulation->executions[job]);
}

bool weft_jobs_are_over(WeftJobWatch *watch, const WeftSimulation *simulation)
{
    while (watch->running && is_over(simulation, (uint32_t)__builtin_ctz(watch->running)))
        watch->running &= watch->running - 1;
    return !watch->running;
}

static double patience_ps(const WeftTestbed *testbed)
{
    if (!weft_settings_is_auto(testbed->settings, "job.patience"))
        return (double)weft_settings_time_ps(testbed->settings, "job.patience");
    const WeftTransportParameters *transport = &testbed->transport;
    double resending_ps = transport->window_packets ? 4 * (double)transport->timeout_ps : 0;
    return fmax(fmax(WEFT_PS_PER_S / 1e3, resending_ps), 10 * weft_testbed_far_latency_ps(testbed));
}

bool weft_jobs_have_stalled(WeftJobWatch *watch, const WeftSimulation *simulation)
{
    const WeftTestbed *testbed = simulation->testbed;
    uint64_t work_done = 0;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTrafficClass *class = &testbed->classes[i];
        if (!weft_class_is_job(class))
            continue;
        WeftTransportCounts counts = weft_transport_counts_of(simulation->transport, i);
        work_done += counts.sent_bytes + counts.received_bytes + counts.messages;
        WeftTime planned_ps =
            weft_transport_latest_message_ps(simulation->transport, testbed->fabric->host_count, i);
        if (simulation->executions[i])
            planned_ps = MAX(planned_ps, weft_execution_planned_ps(simulation->executions[i]));
        watch->active_ps = MAX(watch->active_ps, MAX(planned_ps, class->traffic.start_ps));
    }
    if (work_done != watch->work_done)
        watch->active_ps = MAX(watch->active_ps, simulation->now_ps);
    watch->work_done = work_done;
    return (double)(simulation->now_ps - watch->active_ps) > patience_ps(testbed);
}

static bool is_background(const WeftSimulation *simulation, uint32_t index)
{
    return (simulation->generators[index] || simulation->executions[index]) &&
           !weft_class_is_job(&simulation->testbed->classes[index]);
}

bool weft_has_background(const WeftSimulation *simulation)
{
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        if (is_background(simulation, i))
            return true;
    return false;
}

void weft_stop_background(WeftSimulation *simulation)
{
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        if (is_background(simulation, i))
            weft_transport_silence(simulation->transport, i);
}
