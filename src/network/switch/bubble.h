/* Bubble flow control (Carrion et al. 1997) on a routing's bubble lanes. A packet that stays on its
 * ring needs room for one full packet, and one that enters needs two, so no ring ever fills. Each
 * is charged as a full packet, or the free room could be scattered in pieces too small to use.
 *
 * A packet is undecided until its room is certain. So one that waits to enter is in no output's
 * queue and claims no credit, and through traffic passes it. */
#pragma once

#include "network/state.h"

/* Of a link between switches, seen from either end. */
static inline bool weft_is_bubble_lane(const WeftZone *zone, const WeftOutput *end, uint32_t lane)
{
    return zone->parameters.bubble_lanes >> lane & 1 && !(end->flags & WEFT_PORT_TO_HOST);
}

/* The buffer that a packet takes in this switch. */
static inline uint32_t weft_in_charge_bytes(const WeftZone *zone, const WeftPacket *packet)
{
    const WeftOutput *back = weft_output(zone, packet->in_port);
    return weft_is_bubble_lane(zone, back, packet->in_lane)
               ? zone->parameters.full_packet_bytes
               : weft_charge_bytes(weft_own_kind(zone, back), packet->bytes);
}

/* The buffer that it will take beyond an output, on its out_lane. */
static inline uint32_t weft_out_charge_bytes(const WeftZone *zone, const WeftOutput *output,
                                             const WeftPacket *packet)
{
    return weft_is_bubble_lane(zone, output, packet->out_lane)
               ? zone->parameters.full_packet_bytes
               : weft_charge_bytes(weft_peer_kind(zone, output), packet->bytes);
}

/* The room that a packet must find on a lane from zone->device to another switch. */
static inline uint32_t weft_needed_bytes(const WeftZone *zone, const WeftPacket *packet,
                                         uint32_t port, uint32_t lane)
{
    if (!(zone->parameters.bubble_lanes >> lane & 1))
        return packet->bytes;
    uint32_t first = zone->fabric->first_port[zone->device];
    bool stays =
        lane == packet->in_lane && weft_goes_straight(packet->in_port - first, port - first);
    return (stays ? 1 : 2) * zone->parameters.full_packet_bytes;
}

/* Sets bubble_lanes and full_packet_bytes once the lanes are settled, or says why the rule cannot
 * hold. A machine's own full_packet_bytes stands. */
bool weft_bubble_settle(WeftNetworkParameters *parameters, uint64_t full_packet_bytes,
                        GError **error);
