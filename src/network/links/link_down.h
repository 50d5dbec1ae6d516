/* Links that fail during a run. A switch drops what it has for such a link. Whatever was crossing
 * it, or a host still sends on it, is dropped at the far end, which returns the credit as usual. */
#pragma once

#include "network/links/link.h"

WeftFeature weft_start_link_faults;

static inline bool weft_link_is_down(const WeftZone *zone, uint32_t port)
{
    return zone->parameters.down_ps && zone->parameters.down_ps[port] <= zone->now_ps;
}

/* Whether the link failed before the tail of a packet that has just arrived, or been delivered,
 * was across. */
bool weft_link_cut_packet(const WeftZone *zone, uint32_t in_port, const WeftPacket *packet);

void weft_post_link_downs(WeftNetwork *network);
void weft_link_goes_down(WeftZone *zone, uint32_t port);

/* Under replaced routes. False if they cannot deliver the packet, which is then dropped. */
bool weft_follow_new_routes(WeftZone *zone, uint32_t index);

/* Once routes have been replaced: whether they lead on from zone->device for this packet. */
bool weft_new_routes_serve(const WeftZone *zone, const WeftPacket *packet);
