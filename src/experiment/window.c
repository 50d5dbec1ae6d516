#include "experiment/window.h"

#include "experiment/pauses.h"

#include <math.h>

WeftTime weft_traffic_end_ps(const WeftTransportCounts *counts)
{
    return counts->messages == counts->begun_messages
               ? counts->last_delivery_ps
               : MAX(counts->last_delivery_ps, counts->last_loss_ps);
}

/* A window begins as a copy of the running totals, and ends as their growth since. */
WeftWindow *weft_window_begin(WeftSimulation *simulation)
{
    const WeftFabric *fabric = simulation->testbed->fabric;
    uint32_t class_count = simulation->testbed->class_count;
    WeftWindow *window = g_malloc0(sizeof *window + class_count * sizeof *window->classes);
    window->start_ps = simulation->now_ps;
    window->network = weft_network_counts(simulation->network);
    window->all.latency_ps.ci95 = NAN;
    for (uint32_t i = 0; i < class_count; i++) {
        window->classes[i].transport = weft_transport_counts_of(simulation->transport, i);
        window->classes[i].latency_ps.ci95 = NAN;
    }
    window->links = g_new(WeftLinkCounts, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        window->links[port] = weft_network_link_counts(simulation->network, port, window->start_ps);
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
        WeftLinkCounts now =
            weft_network_link_counts(simulation->network, port, simulation->now_ps);
        window->links[port].bytes = now.bytes - window->links[port].bytes;
        window->links[port].stall_ps = now.stall_ps - window->links[port].stall_ps;
        window->links[port].slowed_ps = now.slowed_ps - window->links[port].slowed_ps;
    }
    weft_world_sum(simulation->world, window->links,
                   simulation->testbed->fabric->port_count * sizeof *window->links);
    return window;
}

void weft_window_free(WeftWindow *window)
{
    g_free(window->links);
    g_free(window);
}
