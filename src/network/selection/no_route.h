/* Packets that given forwarding tables cannot deliver. */
#pragma once

#include "network/selection/selection.h"

/* A real packet would go round until its lifetime ended. */
static inline bool weft_is_looping(const WeftShard *shard, const WeftPacket *packet)
{
    return shard->parameters.routing->may_lack_routes &&
           packet->hops >= shard->fabric->switch_count;
}

static inline bool weft_lacks_route(const WeftShard *shard, const WeftPacket *packet)
{
    const WeftRouting *routing = shard->parameters.routing;
    if (!routing->may_lack_routes)
        return false;
    WeftRouteQuery query = weft_route_query(shard, packet);
    return weft_is_looping(shard, packet) || routing->candidates(routing, &query, shard->hops) == 0;
}
