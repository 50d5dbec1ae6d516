/* Packets that given forwarding tables cannot deliver. */
#pragma once

#include "network/selection/selection.h"

/* A real packet would go round until its lifetime ended. */
static inline bool weft_is_looping(const WeftZone *zone, const WeftPacket *packet)
{
    return zone->parameters.routing->may_lack_routes && packet->hops >= zone->fabric->switch_count;
}

static inline bool weft_lacks_route(const WeftZone *zone, const WeftPacket *packet)
{
    const WeftRouting *routing = zone->parameters.routing;
    if (!routing->may_lack_routes)
        return false;
    WeftRouteQuery query = weft_route_query(zone, packet);
    return weft_is_looping(zone, packet) || routing->candidates(routing, &query, zone->hops) == 0;
}
