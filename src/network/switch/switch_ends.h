/* A switch as an end of traffic: it can take a packet for itself, make one, or copy one. These are
 * for a policy's `inspect`, `select` and `wake`, and need virtual output queues. They may move the
 * pool, so no pointer to a packet survives them. */
#pragma once

#include "network/state.h"

/* If the port leads to a host, makes that the packet's destination. */
static inline void weft_address_to_peer(const WeftZone *zone, WeftPacket *packet, uint32_t port)
{
    if (weft_output(zone, port)->flags & WEFT_PORT_TO_HOST)
        packet->destination = weft_output(zone, port)->peer_device - zone->fabric->switch_count;
}

/* Counts the packet as delivered, and frees it. */
void weft_switch_consume(WeftZone *zone, uint32_t index);

/* A zeroed packet that takes no room in any input buffer. The caller fills in the transport's part
 * and passes it to weft_switch_send. Its loss is reported to `destination`, which must be a host.
 */
uint32_t weft_switch_make(WeftZone *zone);

/* A copy of a packet that has not been queued yet. The caller passes each of them to
 * weft_switch_send. They share one input buffer, which is freed when the last has left. */
uint32_t weft_switch_copy(WeftZone *zone, uint32_t index);
