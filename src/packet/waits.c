/* Finds the links at which a job's packets waited longest. */
#include "network/inspection/waits.h"
#include "packet/simulation.h"

enum {
    PORTS_AT_ONCE = 1 << 12,
};

/* Their sum is taken in the ports' order, so that its rounding does not depend on the ranks, and a
 * few at a time, so that no rank holds them all. */
static WeftJobWaits rank_waits(const WeftSimulation *simulation, uint32_t job)
{
    uint32_t port_count = weft_host_port(simulation->routed.fabric, 0);
    WeftJobWaits waits = { 0 };
    double waits_ps[PORTS_AT_ONCE];
    for (uint32_t first = 0; first < port_count; first += PORTS_AT_ONCE) {
        uint32_t count = MIN(port_count - first, PORTS_AT_ONCE);
        for (uint32_t i = 0; i < count; i++)
            waits_ps[i] = weft_network_link_uses(simulation->network, first + i)[job].wait_ps;
        weft_world_sum(simulation->world, waits_ps, count * sizeof *waits_ps);
        for (uint32_t i = 0; i < count; i++)
            weft_job_waits_add(&waits, first + i, waits_ps[i]);
    }
    return waits;
}

WeftJobWaits weft_simulation_job_waits(const void *context, uint32_t job)
{
    const WeftSimulation *simulation = context;
    WeftJobWaits waits = rank_waits(simulation, job);
    for (size_t i = 0; i < WEFT_LINKS_A_JOB && waits.longest[i].wait_ps > 0; i++) {
        WeftLinkWait *wait = &waits.longest[i];
        for (uint32_t user = 0; user < simulation->class_count; user++)
            wait->bytes[user] = weft_network_link_uses(simulation->network, wait->port)[user].bytes;
        weft_world_sum(simulation->world, wait->bytes, sizeof wait->bytes);
    }
    return waits;
}
