/* ECN, where switches share their buffers: see WeftMarking. */
#pragma once

#include "base/random.h"
#include "network/flow_control/shared_buffer.h"

/* For a packet that has left its queue. A priority's lanes count as one queue. */
static inline void weft_mark_if_congested(WeftZone *zone, uint32_t port, const WeftOutput *output,
                                          WeftPacket *packet)
{
    uint32_t first = weft_first_lane_of_group(zone, packet->out_lane);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < zone->parameters.routing->lane_count; i++)
        bytes += output->lanes[first + i].queued_bytes;
    if (bytes == 0 || packet->is_marked || weft_is_control_lane(zone, first))
        return;
    WeftSharedPort *shared = &zone->shared_ports[port];
    if (bytes <= shared->mark_least_bytes)
        return;
    if (bytes <= shared->mark_most_bytes) {
        /* All of a flow's packets may have the same salt. */
        uint32_t luck =
            weft_random_vary(weft_random_vary(packet->salt, port), (uint32_t)zone->now_ps);
        if (weft_random_share(luck) * (shared->mark_most_bytes - shared->mark_least_bytes) >=
            zone->parameters.sharing.marking.probability *
                (double)(bytes - shared->mark_least_bytes))
            return;
    }
    packet->is_marked = true;
    shared->counts.marks++;
}
