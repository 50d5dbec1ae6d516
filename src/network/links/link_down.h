/* Links that fail during a run. A switch drops what it has for such a link. Whatever was crossing
 * it, or a host still sends on it, is dropped at the far end, which returns the credit as usual. */
#pragma once

#include "network/links/link.h"

static inline bool weft_link_is_down(const WeftShard *shard, uint32_t port)
{
    return shard->parameters.down_ps && shard->parameters.down_ps[port] <= shard->now_ps;
}

/* Whether the link failed before the tail of a packet that has just arrived, or been delivered,
 * was across. */
bool weft_link_cut_packet(const WeftShard *shard, uint32_t in_port, const WeftPacket *packet);

void weft_post_link_downs(WeftNetwork *network);
void weft_link_goes_down(WeftShard *shard, uint32_t port);

/* Under replaced routes. False if they cannot deliver the packet, which is then dropped. */
bool weft_follow_new_routes(WeftShard *shard, uint32_t index);

/* Once routes have been replaced: whether they lead on from shard->device for this packet. */
bool weft_new_routes_serve(const WeftShard *shard, const WeftPacket *packet);
