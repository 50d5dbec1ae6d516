#include "run/simulation.h"

#include "scenario/estimates.h"
#include "transport/segments.h"
#include "transport/waking.h"

#include <math.h>

enum {
    /* With less to do in a window, a thread loses more at the barrier than it gains. */
    TRAVERSALS_TO_PAY_FOR_A_THREAD = 100,
};

static uint32_t choose_threads(const WeftTestbed *testbed, double load, uint32_t asked)
{
    double in_window =
        weft_testbed_traversals_per_ps(testbed, load) * (double)testbed->network.shortest_delay_ps;
    double worthwhile = fmin(in_window / TRAVERSALS_TO_PAY_FOR_A_THREAD,
                             weft_threads_that_fit(g_get_num_processors()));
    uint32_t threads = asked ? asked : (uint32_t)fmax(worthwhile, 1);
    return MIN(threads, MIN(testbed->fabric->switch_count, WEFT_MAX_PARTITIONS));
}

/* mpirun gives each rank a core, so there a second thread must be asked for. */
static uint32_t choose_rank_threads(const WeftTestbed *testbed, const WeftRunOptions *options)
{
    uint32_t most =
        MIN(testbed->fabric->switch_count, WEFT_MAX_WORLD_PARTITIONS) / options->world->size;
    return (uint32_t)weft_world_minimum(options->world, MAX(MIN(options->threads, most), 1));
}

static WeftMessageSource start_source(WeftSimulation *simulation, uint32_t index)
{
    const WeftTestbed *testbed = simulation->testbed;
    const WeftFabric *fabric = testbed->fabric;
    const WeftTrafficClass *class = &testbed->classes[index];
    if (class->tasks) {
        simulation->executions[index] =
            weft_execution_new(class->tasks, weft_transport_carriage(&testbed->transport, index),
                               fabric->host_count, simulation->partition_count);
        return weft_execution_source(simulation->executions[index]);
    }
    simulation->generators[index] = weft_generator_new(
        &class->traffic, weft_class_load(class, simulation->load), fabric->host_count);
    return weft_generator_source(simulation->generators[index]);
}

/* Only the network knows which hosts this rank holds, and it is made last. */
static void occupy_hosts(const WeftSimulation *simulation)
{
    const WeftTestbed *testbed = simulation->testbed;
    WeftHeldHosts held = weft_network_held_hosts(simulation->network);
    weft_transport_occupy(simulation->transport, simulation->network, testbed->fabric->host_count);
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (simulation->executions[i])
            weft_execution_occupy(simulation->executions[i], held);
        else if (simulation->generators[i])
            weft_generator_occupy(simulation->generators[i], held,
                                  testbed->network.full_load_bits_per_s);
    if (simulation->aggregation)
        weft_aggregation_occupy(simulation->aggregation, simulation->network);
    if (simulation->machine_run && testbed->machine->behaviour->occupy)
        testbed->machine->behaviour->occupy(simulation->machine_run, simulation->network);
}

WeftSimulation *weft_simulation_new(const WeftTestbed *testbed, double load,
                                    const WeftRunOptions *options)
{
    gint64 start_us = g_get_monotonic_time();
    const WeftFabric *fabric = testbed->fabric;
    WeftSimulation *simulation = g_new0(WeftSimulation, 1);
    simulation->testbed = testbed;
    simulation->load = load;
    simulation->is_probe = options->is_probe;
    simulation->progress = options->progress;
    simulation->stride_ps = weft_timeline_step_ps(1);
    simulation->world = options->world;
    simulation->threads = options->world ? choose_rank_threads(testbed, options)
                                         : choose_threads(testbed, load, options->threads);
    simulation->partition_count = simulation->threads * weft_world_size(options->world);
    WeftMessageSource sources[WEFT_MAX_CLASSES];
    for (uint32_t i = 0; i < testbed->class_count; i++)
        sources[i] = options->silent_classes >> i & 1
                         ? (WeftMessageSource){ .next = weft_no_message }
                         : start_source(simulation, i);
    simulation->transport = weft_transport_new(&testbed->transport, fabric->host_count,
                                               simulation->partition_count, sources);
    double gap_ps = fmin(weft_testbed_message_gap_ps(testbed, load), (double)WEFT_PS_PER_S);
    WeftTrafficHint hint = { weft_testbed_packet_bytes(testbed), (WeftTime)gap_ps };
    WeftMachineParts parts = { .endpoints = weft_transport_endpoints(simulation->transport),
                               .class_of = weft_segment_class };
    if (testbed->machine_plan)
        simulation->machine_run = testbed->machine->behaviour->start(
            testbed->machine_plan, simulation->transport, simulation->partition_count, &parts);
    if (testbed->groups)
        simulation->aggregation = weft_aggregation_new(
            testbed->groups, simulation->transport, parts.carrier, &parts.endpoints, &parts.policy);
    parts.endpoints = weft_transport_wake_sources(simulation->transport, parts.endpoints);
    simulation->network = weft_network_new(&testbed->network, simulation->partition_count,
                                           simulation->world, parts.endpoints, parts.policy, hint);
    occupy_hosts(simulation);
    if (weft_testbed_is_finite(testbed) && !options->silent_classes)
        weft_network_count_waits(simulation->network, testbed->class_count, parts.class_of);
    simulation->setup_s = weft_seconds_since(start_us);
    return simulation;
}

void weft_simulation_free(WeftSimulation *simulation)
{
    weft_network_free(simulation->network);
    g_clear_pointer(&simulation->aggregation, weft_aggregation_free);
    if (simulation->machine_run)
        simulation->testbed->machine->behaviour->free_run(simulation->machine_run);
    weft_transport_free(simulation->transport);
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++) {
        g_clear_pointer(&simulation->generators[i], weft_generator_free);
        g_clear_pointer(&simulation->executions[i], weft_execution_free);
    }
    g_clear_pointer(&simulation->deadlock, g_array_unref);
    g_clear_error(&simulation->error);
    g_free(simulation);
}
