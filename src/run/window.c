#include "run/window.h"

#include "base/memory.h"
#include "run/pauses.h"

#include <math.h>

enum {
    PORTS_AT_ONCE = 1 << 12,
};

static void count_ports(const WeftRun *run, WeftWindow *window)
{
    run->backend->count_links(run->simulation, run->now_ps, window->links);
    if (window->queues)
        run->backend->count_queues(run->simulation, run->now_ps, window->queues);
}

/* A window begins as a copy of the running totals, and ends as their growth since. */
WeftWindow *weft_window_begin(WeftRun *run)
{
    uint32_t port_count = weft_testbed_routed(run->testbed).fabric->port_count;
    uint32_t class_count = run->mix.class_count;
    WeftWindow *window = g_malloc0(sizeof *window + class_count * sizeof *window->classes);
    window->start_ps = run->now_ps;
    window->warmup_ps = run->now_ps - run->origin_ps;
    window->network = run->backend->network_counts(run->simulation);
    window->all.latency_ps.ci95 = NAN;
    for (uint32_t i = 0; i < class_count; i++) {
        window->classes[i].transport = run->backend->class_counts(run->simulation, i);
        window->classes[i].latency_ps.ci95 = NAN;
    }
    if (run->messages && !run->is_warming_up)
        weft_message_watch_open(run->messages, run->now_ps);
    window->links = weft_array_new(port_count, sizeof *window->links);
    if (run->backend->count_queues && weft_testbed_machine(run->testbed).shares_buffers)
        window->queues = weft_array_new(port_count, sizeof *window->queues);
    count_ports(run, window);
    return window;
}

static void close_class(WeftRun *run, WeftWindow *window, uint32_t traffic_class)
{
    WeftTrafficWindow *own = &window->classes[traffic_class];
    WeftTransportCounts before = own->transport;
    own->transport = run->backend->class_counts(run->simulation, traffic_class);
    weft_transport_counts_add(&own->transport, &before, -1);
    /* An application's last act need not be a delivery. */
    if (run->workload.executions[traffic_class])
        own->transport.last_delivery_ps =
            MAX(own->transport.last_delivery_ps,
                weft_execution_end_ps(run->workload.executions[traffic_class]));
    run->backend->take_times(run->simulation, traffic_class, &own->latencies, &own->responses);
    own->accepted_bytes = (double)own->transport.received_bytes /
                          weft_class_receivers(&run->mix.classes[traffic_class]);
    window->all.accepted_bytes += own->accepted_bytes;
    weft_transport_counts_add(&window->all.transport, &own->transport, 1);
    if (weft_class_is_job(&run->mix.classes[traffic_class]))
        weft_transport_counts_add(&window->jobs, &own->transport, 1);
    weft_tally_merge(&window->all.latencies, &own->latencies);
    weft_tally_merge(&window->all.responses, &own->responses);
}

WeftWindow *weft_window_end(WeftRun *run, WeftWindow *window)
{
    weft_run_doubt_routing(run);
    window->length_ps = run->now_ps - window->start_ps;
    WeftNetworkCounts before = window->network;
    window->network = run->backend->network_counts(run->simulation);
    weft_network_counts_add(&window->network, &before, -1);
    for (uint32_t i = 0; i < run->mix.class_count; i++)
        close_class(run, window, i);
    count_ports(run, window);
    return window;
}

/* Only the first rank keeps the sums. */
static void *gather_ports(char *counts, size_t port_bytes, const WeftWorld *world,
                          uint32_t port_count)
{
    for (uint32_t first = 0; first < port_count; first += PORTS_AT_ONCE) {
        size_t bytes = MIN(port_count - first, PORTS_AT_ONCE) * port_bytes;
        char *own = counts + first * port_bytes;
        g_autofree void *copy = world->rank > 0 ? g_memdup2(own, bytes) : NULL;
        weft_world_sum(world, copy ? copy : own, bytes);
    }
    if (world->rank > 0)
        g_clear_pointer(&counts, g_aligned_free);
    return counts;
}

void weft_window_gather_links(WeftWindow *window, const WeftWorld *world, uint32_t port_count)
{
    if (!world)
        return;
    window->links = gather_ports((char *)window->links, sizeof *window->links, world, port_count);
    if (window->queues)
        window->queues =
            gather_ports((char *)window->queues, sizeof *window->queues, world, port_count);
}
