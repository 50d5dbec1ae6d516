#include "scenario/idle_route.h"

#include "base/random.h"
#include "network/links/sustained.h"
#include "routing/analysis/trip.h"
#include "scenario/private.h"

static void add_link(WeftIdleRoute *route, const WeftTestbed *testbed, uint32_t port)
{
    const WeftNetworkParameters *network = &testbed->network;
    const WeftFabric *fabric = testbed->fabric;
    if (fabric->ports[port].peer == WEFT_NONE)
        return;
    uint32_t kind = port < weft_host_port(fabric, 0) ? 1u + weft_kind_at(network, port) : 0;
    route->links += 1 + weft_random_vary((uint32_t)(network->bits_per_s[port] / 1e6), kind);
    route->delay_ps += weft_link_hop_ps(network, port);
}

WeftIdleRoute weft_idle_route(const WeftTestbed *testbed, uint32_t source, uint32_t destination)
{
    WeftIdleRoute route = { 0 };
    if (testbed->network.nodes &&
        weft_are_linked_in_node(testbed->network.nodes, source, destination))
        return route;
    const WeftFabric *fabric = testbed->fabric;
    uint32_t from = weft_endpoint_host(source), to = weft_endpoint_host(destination);
    WeftTrip trip = { testbed->routing, .query = weft_first_query(fabric, from, to) };
    WeftHop hops[WEFT_MAX_CANDIDATES];
    add_link(&route, testbed, weft_host_port(fabric, from));
    while (weft_trip_hops(&trip, hops) > 0)
        add_link(&route, testbed, weft_trip_take(&trip, hops[0]));
    add_link(&route, testbed, fabric->ports[weft_host_port(fabric, to)].peer);
    return route;
}
