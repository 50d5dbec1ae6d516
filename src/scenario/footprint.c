#include "scenario/footprint.h"

#include "network/inspection/waits.h"
#include "scenario/budget.h"
#include "scenario/estimates.h"
#include "scenario/private.h"

#include <math.h>
#include <omp.h>
#include <sys/resource.h>

enum {
    /* Senders, generators and what they have in flight. */
    BYTES_A_HOST = 2048,
    BYTES_A_RANK = 128,
    FLOW_BYTES_A_PORT = 128,
    /* Its participation, its inbox and a message under way. */
    BYTES_A_RANK_IN_COLLECTIVE = 1024,
};

double weft_testbed_hosts_bytes(const WeftTestbed *testbed, double host_count)
{
    return host_count * (BYTES_A_HOST + weft_transport_host_bytes(&testbed->transport)) /
           testbed->process_count;
}

double weft_testbed_ranks_bytes(const WeftTestbed *testbed)
{
    double bytes = 0;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTaskPlan *plan = testbed->classes[i].tasks;
        if (plan)
            bytes += (double)plan->graph->rank_count *
                     (plan->graph->call_count > 0 ? BYTES_A_RANK_IN_COLLECTIVE : BYTES_A_RANK);
    }
    return bytes / testbed->process_count;
}

static double messages_a_sender(const WeftTestbed *testbed, const WeftTrafficClass *class)
{
    if (weft_testbed_is_finite(testbed))
        return weft_class_message_count(class);
    double load = weft_testbed_load(testbed);
    return weft_planned_run_ps(testbed, load) /
           weft_class_message_gap_ps(class, weft_class_load(class, load));
}

/* A short run in a large fabric joins few of the pairs, so only those that it will draw count. */
static double connections_bytes(const WeftTestbed *testbed)
{
    double bytes = 0;
    for (uint32_t i = 0; i < testbed->class_count; i++) {
        const WeftTrafficClass *class = &testbed->classes[i];
        const WeftDemand *demand = &class->traffic.demand;
        double peer_bytes = testbed->transport.costs[i].peer_bytes;
        if (peer_bytes == 0 || demand->partner_share == 1)
            continue;
        double hosts = demand->member_count;
        /* Those that a host sends, and as many that it receives. */
        double drawn = 2 * (1 - demand->partner_share) * messages_a_sender(testbed, class);
        bytes += peer_bytes * hosts * hosts * -expm1(-drawn / hosts);
    }
    return bytes / testbed->process_count;
}

/* Until a machine has made its plan, the lanes may not be known, and connections cost nothing. */
double weft_testbed_run_bytes(const WeftTestbed *testbed)
{
    const WeftFabric *fabric = testbed->fabric;
    if (weft_asks_for_flows(testbed->settings))
        return (double)FLOW_BYTES_A_PORT * fabric->port_count +
               weft_testbed_hosts_bytes(testbed, fabric->host_count) +
               weft_testbed_ranks_bytes(testbed);
    uint64_t lane_count = weft_settings_is_auto(testbed->settings, "switch.lanes")
                              ? 2
                              : weft_settings_count(testbed->settings, "switch.lanes");
    size_t for_port = sizeof(WeftLinkCounts) + 4 * sizeof(double);
    if (weft_testbed_is_finite(testbed))
        for_port += testbed->class_count * sizeof(WeftLinkUse);
    lane_count = MAX(lane_count, testbed->network.lane_count);
    uint32_t mending_lanes = testbed->routing ? testbed->routing->mending_lanes : 0;
    bool has_fifos =
        weft_settings_choice(testbed->settings, "switch.queueing") == WEFT_QUEUEING_FIFO;
    return weft_network_fixed_bytes(fabric, (uint32_t)lane_count, mending_lanes, has_fifos) /
               testbed->process_count +
           (double)for_port * fabric->port_count +
           weft_testbed_hosts_bytes(testbed, fabric->host_count) +
           weft_testbed_ranks_bytes(testbed) + connections_bytes(testbed);
}

unsigned weft_usable_threads(unsigned asked)
{
    return asked ? asked : weft_threads_that_fit((unsigned)omp_get_max_threads());
}

/* The other half of memory is for testbeds and results. */
unsigned weft_runs_side_by_side(unsigned asked_threads, unsigned run_count, double run_bytes)
{
    double fitting = weft_memory_limit_bytes() / 2 / run_bytes;
    return (unsigned)fmax(fmin(fitting, fmin(weft_usable_threads(asked_threads), run_count)), 1);
}

int64_t weft_peak_rss_bytes(void)
{
    struct rusage usage = { 0 };
    getrusage(RUSAGE_SELF, &usage);
    return (int64_t)usage.ru_maxrss * 1024;
}
