#include "packet/simulation.h"

#include "network/inspection/waits.h"
#include "scenario/estimates.h"
#include "transport/segments.h"
#include "transport/stack.h"

#include <math.h>

enum {
    /* With less to do in a window, a thread loses more at the barrier than it gains. */
    TRAVERSALS_TO_PAY_FOR_A_THREAD = 100,
};

static uint32_t choose_threads(const WeftSimulation *simulation, uint32_t asked)
{
    const WeftWorkload *workload = simulation->workload;
    uint32_t switch_count = simulation->routed.fabric->switch_count;
    /* mpirun gives each rank a core, so there a second thread must be asked for. */
    if (simulation->world) {
        uint32_t most = MIN(switch_count, WEFT_MAX_WORLD_PARTITIONS) / simulation->world->size;
        return (uint32_t)weft_world_minimum(simulation->world, MAX(MIN(asked, most), 1));
    }
    double in_window = weft_testbed_traversals_per_ps(workload->testbed, workload->load) *
                       (double)simulation->plan.network->shortest_delay_ps;
    double worthwhile = fmin(in_window / TRAVERSALS_TO_PAY_FOR_A_THREAD,
                             weft_threads_that_fit(g_get_num_processors()));
    uint32_t threads = asked ? asked : (uint32_t)fmax(worthwhile, 1);
    return MIN(threads, MIN(switch_count, WEFT_MAX_PARTITIONS));
}

/* Only the network knows which hosts this rank holds, and it is made last. */
static void occupy_hosts(const WeftSimulation *simulation, WeftWorkload *workload)
{
    weft_transport_occupy(simulation->transport, simulation->network);
    weft_workload_occupy(workload, weft_network_held_hosts(simulation->network));
    if (simulation->aggregation)
        weft_aggregation_occupy(simulation->aggregation, simulation->network);
    if (simulation->machine_run && simulation->plan.behaviour->occupy)
        simulation->plan.behaviour->occupy(simulation->machine_run, simulation->network);
}

void *weft_simulation_new(WeftWorkload *workload, const WeftWorld *world, uint32_t *threads)
{
    const WeftTestbed *testbed = workload->testbed;
    WeftSimulation *simulation = g_new(WeftSimulation, 1);
    *simulation =
        (WeftSimulation){ workload, weft_testbed_routed(testbed), weft_testbed_packet_plan(testbed),
                          weft_testbed_mix(testbed).class_count, .world = world };
    *threads = choose_threads(simulation, *threads);
    uint32_t partition_count = *threads * weft_world_size(world);
    WeftMessageSource sources[WEFT_MAX_CLASSES];
    for (uint32_t i = 0; i < simulation->class_count; i++)
        sources[i] = weft_is_silent(workload, i)
                         ? (WeftMessageSource){ .next = weft_no_message }
                         : weft_workload_start(
                               workload, i, weft_transport_carriage(simulation->plan.transport, i),
                               partition_count);
    simulation->transport =
        weft_transport_new(simulation->plan.transport, simulation->routed.fabric->host_count,
                           partition_count, sources);
    double gap_ps =
        fmin(weft_testbed_message_gap_ps(testbed, workload->load), (double)WEFT_PS_PER_S);
    WeftTrafficHint hint = { weft_testbed_packet_bytes(testbed), (WeftTime)gap_ps };
    WeftMachineParts parts = { .endpoints = weft_transport_endpoints(simulation->transport),
                               .class_of = weft_segment_class };
    if (simulation->plan.machine_plan)
        simulation->machine_run = simulation->plan.behaviour->start(
            simulation->plan.machine_plan, simulation->transport, partition_count, &parts);
    WeftLayer layers[WEFT_MOST_LAYERS] = { parts.layer };
    if (simulation->plan.groups)
        simulation->aggregation =
            weft_aggregation_new(simulation->plan.groups, simulation->transport, parts.carrier,
                                 &layers[1], &parts.policy);
    parts.endpoints = weft_stack_up(simulation->transport, parts.endpoints, layers);
    simulation->network = weft_network_new(simulation->plan.network, partition_count,
                                           simulation->world, parts.endpoints, parts.policy, hint);
    occupy_hosts(simulation, workload);
    if (weft_testbed_is_finite(testbed) && !workload->silent_classes)
        weft_network_count_waits(simulation->network, simulation->class_count, parts.class_of);
    return simulation;
}

void weft_simulation_free(void *context)
{
    WeftSimulation *simulation = context;
    weft_network_free(simulation->network);
    g_clear_pointer(&simulation->aggregation, weft_aggregation_free);
    if (simulation->machine_run)
        simulation->plan.behaviour->free_run(simulation->machine_run);
    weft_transport_free(simulation->transport);
    g_free(simulation);
}
