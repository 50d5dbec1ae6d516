#include "run/window.h"

#include "run/pauses.h"

#include <math.h>

enum {
    PORTS_AT_ONCE = 1 << 12,
};

static bool holds_port(const WeftSimulation *simulation, uint32_t port)
{
    return !simulation->world ||
           weft_network_holds(simulation->network, simulation->testbed->fabric->ports[port].device);
}

/* A window begins as a copy of the running totals, and ends as their growth since. */
WeftWindow *weft_window_begin(WeftSimulation *simulation)
{
    const WeftFabric *fabric = simulation->testbed->fabric;
    uint32_t class_count = simulation->testbed->class_count;
    WeftWindow *window = g_malloc0(sizeof *window + class_count * sizeof *window->classes);
    window->start_ps = simulation->now_ps;
    window->warmup_ps = simulation->now_ps - simulation->origin_ps;
    window->network = weft_network_counts(simulation->network);
    window->all.latency_ps.ci95 = NAN;
    for (uint32_t i = 0; i < class_count; i++) {
        window->classes[i].transport = weft_transport_counts_of(simulation->transport, i);
        window->classes[i].latency_ps.ci95 = NAN;
    }
    window->links = weft_array_new(fabric->port_count, sizeof *window->links);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (holds_port(simulation, port))
            window->links[port] =
                weft_network_link_counts(simulation->network, port, window->start_ps);
    return window;
}

static void close_class(WeftSimulation *simulation, WeftWindow *window, uint32_t traffic_class)
{
    WeftTrafficWindow *own = &window->classes[traffic_class];
    WeftTransportCounts before = own->transport;
    own->transport = weft_transport_counts_of(simulation->transport, traffic_class);
    weft_transport_counts_add(&own->transport, &before, -1);
    /* An application's last act need not be a delivery. */
    if (simulation->executions[traffic_class])
        own->transport.last_delivery_ps =
            MAX(own->transport.last_delivery_ps,
                weft_execution_end_ps(simulation->executions[traffic_class]));
    weft_transport_take_times(simulation->transport, traffic_class, &own->latencies,
                              &own->responses);
    own->accepted_bytes = (double)own->transport.received_bytes /
                          weft_class_receivers(&simulation->testbed->classes[traffic_class]);
    window->all.accepted_bytes += own->accepted_bytes;
    weft_transport_counts_add(&window->all.transport, &own->transport, 1);
    if (weft_class_is_job(&simulation->testbed->classes[traffic_class]))
        weft_transport_counts_add(&window->jobs, &own->transport, 1);
    weft_tally_merge(&window->all.latencies, &own->latencies);
    weft_tally_merge(&window->all.responses, &own->responses);
}

WeftWindow *weft_window_end(WeftSimulation *simulation, WeftWindow *window)
{
    weft_simulation_doubt_routing(simulation);
    window->length_ps = simulation->now_ps - window->start_ps;
    window->network = weft_network_counts_since(simulation->network, &window->network);
    for (uint32_t i = 0; i < simulation->testbed->class_count; i++)
        close_class(simulation, window, i);
    for (uint32_t port = 0; port < simulation->testbed->fabric->port_count; port++) {
        if (!holds_port(simulation, port))
            continue;
        WeftLinkCounts now =
            weft_network_link_counts(simulation->network, port, simulation->now_ps);
        window->links[port].bytes = now.bytes - window->links[port].bytes;
        window->links[port].stall_ps = now.stall_ps - window->links[port].stall_ps;
        window->links[port].slowed_ps = now.slowed_ps - window->links[port].slowed_ps;
    }
    return window;
}

void weft_window_gather_links(WeftWindow *window, const WeftWorld *world, uint32_t port_count)
{
    if (!world)
        return;
    for (uint32_t first = 0; first < port_count; first += PORTS_AT_ONCE) {
        size_t bytes = MIN(port_count - first, PORTS_AT_ONCE) * sizeof *window->links;
        g_autofree void *copy = world->rank > 0 ? g_memdup2(window->links + first, bytes) : NULL;
        weft_world_sum(world, copy ? copy : window->links + first, bytes);
    }
    if (world->rank > 0)
        g_clear_pointer(&window->links, g_aligned_free);
}
