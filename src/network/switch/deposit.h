/* Packets with a deposit bit. One leaves every switch by the same local port, on one lane, until it
 * reaches its destination, and leaves a copy with the host of each switch between. This needs a
 * grid with one host on each switch. */
#pragma once

#include "network/state.h"

WeftFeature weft_start_deposits;

/* Its WeftPacketExtra says which way it goes. */
static inline bool weft_keeps_to_line(const WeftZone *zone, const WeftPacket *packet)
{
    return zone->parameters.has_lines && weft_packet_extra(packet)->line_port &&
           zone->device != packet->destination_switch;
}

/* Its only candidate. */
static inline WeftHop weft_line_hop(const WeftPacket *packet)
{
    const WeftPacketExtra *extra = weft_packet_extra(packet);
    return (WeftHop){ .port = (uint16_t)(extra->line_port - 1), .lane = extra->line_lane };
}

/* As weft_select. */
uint32_t weft_select_along_line(WeftZone *zone, WeftPacket *packet);

/* As such a packet arrives. It may move the pool. */
void weft_deposit_copy(WeftZone *zone, uint32_t index);

/* At a WEFT_EVENT_DEPOSIT. */
void weft_deposit_deliver(WeftZone *zone, uint32_t index);
