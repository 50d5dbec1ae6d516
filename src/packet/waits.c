/* Finds the links at which a job's packets waited longest. */
#include "network/inspection/waits.h"
#include "packet/simulation.h"

enum {
    PORTS_AT_ONCE = 1 << 12,
};

static void rank_wait(WeftLinkWait longest[WEFT_LINKS_A_JOB], WeftLinkWait wait)
{
    for (size_t i = 0; i < WEFT_LINKS_A_JOB; i++) {
        if (wait.wait_ps > longest[i].wait_ps) {
            memmove(&longest[i + 1], &longest[i], (WEFT_LINKS_A_JOB - 1 - i) * sizeof wait);
            longest[i] = wait;
            return;
        }
    }
}

/* Returns their sum. It is taken in the ports' order, so that its rounding does not depend on the
 * ranks, and a few at a time, so that no rank holds them all. */
static double rank_waits(const WeftSimulation *simulation, uint32_t job,
                         WeftLinkWait longest[WEFT_LINKS_A_JOB])
{
    uint32_t port_count = weft_host_port(simulation->routed.fabric, 0);
    double all_ps = 0, waits_ps[PORTS_AT_ONCE];
    for (uint32_t first = 0; first < port_count; first += PORTS_AT_ONCE) {
        uint32_t count = MIN(port_count - first, PORTS_AT_ONCE);
        for (uint32_t i = 0; i < count; i++)
            waits_ps[i] = weft_network_link_uses(simulation->network, first + i)[job].wait_ps;
        weft_world_sum(simulation->world, waits_ps, count * sizeof *waits_ps);
        for (uint32_t i = 0; i < count; i++) {
            all_ps += waits_ps[i];
            rank_wait(longest, (WeftLinkWait){ .port = first + i, .wait_ps = waits_ps[i] });
        }
    }
    return all_ps;
}

WeftJobWaits weft_simulation_job_waits(const void *context, uint32_t job)
{
    const WeftSimulation *simulation = context;
    WeftJobWaits waits = { 0 };
    waits.all_ps = rank_waits(simulation, job, waits.longest);
    for (size_t i = 0; i < WEFT_LINKS_A_JOB && waits.longest[i].wait_ps > 0; i++) {
        WeftLinkWait *wait = &waits.longest[i];
        for (uint32_t user = 0; user < simulation->class_count; user++)
            wait->bytes[user] = weft_network_link_uses(simulation->network, wait->port)[user].bytes;
        weft_world_sum(simulation->world, wait->bytes, sizeof wait->bytes);
    }
    return waits;
}
