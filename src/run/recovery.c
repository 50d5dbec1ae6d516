#include "run/recovery.h"

static uint64_t count_dead_link_drops(const WeftSimulation *simulation)
{
    return weft_network_counts(simulation->network).dropped[WEFT_DROP_LINK_DOWN];
}

/* Packets that were lost, less those resent or given up; 0 if nothing is ever resent. */
static int64_t count_unanswered_losses(const WeftSimulation *simulation)
{
    const WeftTransportParameters *transport = &simulation->testbed->transport;
    if (!transport->window_packets && !transport->own_timeout_ps)
        return 0;
    WeftTransportCounts counts = weft_transport_counts(simulation->transport);
    return (int64_t)(counts.lost_packets - counts.resent_packets - counts.abandoned_packets);
}

WeftRecovery weft_recovery_begin(const WeftSimulation *simulation)
{
    return (WeftRecovery){ .faults = weft_fault_span(simulation->testbed, simulation->now_ps),
                           .dead_link_drops = count_dead_link_drops(simulation),
                           .unanswered_losses = count_unanswered_losses(simulation) };
}

static bool awaits_routes(const WeftSimulation *simulation)
{
    const WeftTestbed *testbed = simulation->testbed;
    return weft_damage_stage(testbed->damage, simulation->reroutes + 1) &&
           (!testbed->network.reroutes_itself ||
            testbed->machine->behaviour->mended_until_ps(simulation->machine_run) != WEFT_NEVER);
}

/* The backlog of an outage is given as long to drain as the outage lasted. */
void weft_recovery_follow(WeftRecovery *recovery, const WeftSimulation *simulation)
{
    WeftTime now_ps = simulation->now_ps, fault_ps = recovery->faults.last_ps;
    if (recovery->faults.first_ps > now_ps)
        return;
    uint64_t drops = count_dead_link_drops(simulation);
    bool is_losing = drops > recovery->dead_link_drops;
    recovery->dead_link_drops = drops;
    if (is_losing || awaits_routes(simulation) ||
        count_unanswered_losses(simulation) > recovery->unanswered_losses)
        recovery->end_ps = now_ps + MAX(now_ps - fault_ps, 1);
}
