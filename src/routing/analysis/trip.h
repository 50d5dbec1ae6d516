/* Follows one packet from its first switch to its last. The caller chooses at each. */
#pragma once

#include "routing/routing.h"

typedef struct {
    const WeftRouting *routing;
    WeftRouteQuery query;
    const WeftWaypoint *waypoint; /* optional; NULL again once it is reached */
    uint32_t links;
    uint64_t steps; /* switches asked and candidates looked at */
    bool has_arrived;
} WeftTrip;

/* The candidates where the packet is. There are none once it has arrived, or is lost or looping. */
static inline size_t weft_trip_hops(WeftTrip *trip, WeftHop *hops)
{
    const WeftRouting *routing = trip->routing;
    WeftRouteQuery query = trip->query;
    if (!weft_is_switch(routing->fabric, query.at))
        return 0;
    if (trip->waypoint && weft_is_at_waypoint(trip->waypoint, query.at))
        trip->waypoint = NULL;
    if (trip->waypoint) {
        query = weft_aim_at_waypoint(query, trip->waypoint);
    } else if (query.at == query.destination_switch) {
        trip->has_arrived = !routing->may_lack_routes || routing->candidates(routing, &query, hops);
        return 0;
    }
    size_t count = routing->candidates(routing, &query, hops);
    trip->steps += count + 1;
    uint32_t most_links = routing->fabric->switch_count * routing->lane_count;
    return routing->may_lack_routes && trip->links > most_links ? 0 : count;
}

/* Returns the port that it leaves by, numbered through the fabric. */
static inline uint32_t weft_trip_take(WeftTrip *trip, WeftHop hop)
{
    uint32_t port = trip->routing->fabric->first_port[trip->query.at] + hop.port;
    if (!weft_cross_link(trip->routing->fabric, &trip->query, hop))
        trip->query.at = WEFT_NONE;
    trip->links++;
    return port;
}
