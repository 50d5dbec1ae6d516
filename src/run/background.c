#include "run/background.h"

#include "scenario/estimates.h"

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

/* Were all that the network holds to go before a job's packet, through its slowest place. */
static double queueing_ps(const WeftSimulation *simulation)
{
    const WeftTestbed *testbed = simulation->testbed;
    const WeftNetworkParameters *network = &testbed->network;
    double packet_ps =
        weft_sending_ps(weft_testbed_packet_bytes(testbed), network->slowest_bits_per_s);
    for (uint32_t i = 0; i < network->kind_count; i++)
        packet_ps = fmax(packet_ps, (double)network->kinds[i].service_ps);
    return packet_ps * (double)weft_network_packets_in_flight(simulation->network);
}

/* The longest that a sender may wait before it tries again. InfiniBand's timeout is so long that it
 * must count only where it can matter. */
static double resending_ps(const WeftSimulation *simulation)
{
    const WeftTransportParameters *transport = &simulation->testbed->transport;
    WeftNetworkCounts counts = weft_network_counts(simulation->network);
    bool has_losses = simulation->testbed->network.bit_error_rate > 0;
    for (size_t cause = 0; cause < WEFT_DROP_CAUSE_COUNT; cause++)
        has_losses |= counts.dropped[cause] > 0;
    WeftTime timeout_ps = transport->window_packets ? transport->timeout_ps
                          : has_losses              ? transport->own_timeout_ps
                                                    : 0;
    return (double)MAX(timeout_ps, transport->own_pause_ps);
}

static bool outlasts_patience(const WeftSimulation *simulation, double quiet_ps, bool is_under_way)
{
    const WeftTestbed *testbed = simulation->testbed;
    if (!weft_settings_is_auto(testbed->settings, "job.patience"))
        return quiet_ps > (double)weft_settings_time_ps(testbed->settings, "job.patience");
    if (quiet_ps <= fmax(WEFT_PS_PER_S / 1e3, 10 * weft_testbed_far_latency_ps(testbed)))
        return false;
    /* A lost acknowledgement leaves nothing under way, and yet its sender will go on. */
    return quiet_ps > 4 * (resending_ps(simulation) + (is_under_way ? queueing_ps(simulation) : 0));
}

/* As while a subnet is brought up. */
static bool nothing_has_begun(const WeftSimulation *simulation)
{
    return weft_transport_counts(simulation->transport).sent_bytes == 0 &&
           weft_engine_earliest_ps(weft_network_engine(simulation->network)) != WEFT_NEVER;
}

bool weft_jobs_have_stalled(WeftJobWatch *watch, const WeftSimulation *simulation)
{
    const WeftTestbed *testbed = simulation->testbed;
    uint64_t work_done = 0;
    bool is_under_way = false;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTrafficClass *class = &testbed->classes[i];
        if (!weft_class_is_job(class))
            continue;
        WeftTransportCounts counts = weft_transport_counts_of(simulation->transport, i);
        work_done +=
            counts.sent_bytes + counts.received_bytes + counts.messages + counts.resent_packets;
        is_under_way |= counts.messages + counts.lost_messages < counts.begun_messages ||
                        counts.received_bytes + counts.forsaken_bytes < counts.sent_bytes;
        WeftTime planned_ps =
            weft_transport_latest_message_ps(simulation->transport, testbed->fabric->host_count, i);
        if (simulation->executions[i])
            planned_ps = MAX(planned_ps, weft_execution_planned_ps(simulation->executions[i]));
        watch->active_ps = MAX(watch->active_ps, MAX(planned_ps, class->traffic.start_ps));
    }
    if (work_done != watch->work_done || nothing_has_begun(simulation))
        watch->active_ps = MAX(watch->active_ps, simulation->now_ps);
    watch->work_done = work_done;
    return outlasts_patience(simulation, (double)(simulation->now_ps - watch->active_ps),
                             is_under_way);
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
