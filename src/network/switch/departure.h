/* A packet leaves a switch.
 *
 * `path` is zone->path where that is known at compile time, and else the full one. So each path
 * gets a copy of the code, with what it does not need left out. */
#pragma once

#include "network/flow_control/flow_control.h"
#include "network/flow_control/shared_buffer.h"
#include "network/links/link.h"
#include "network/links/link_retry.h"
#include "network/switch/admission.h"
#include "network/switch/input_queue.h"

static inline G_ALWAYS_INLINE uint32_t weft_out_charge(const WeftZone *zone,
                                                       const WeftOutput *output,
                                                       const WeftPacket *packet,
                                                       WeftSwitchPath path)
{
    if (path == WEFT_PATH_SHARED)
        return packet->bytes;
    return path == WEFT_PATH_PLAIN ? (packet->bytes + zone->block_mask) & ~zone->block_mask
                                   : weft_out_charge_bytes(zone, output, packet);
}

static inline bool weft_can_leave_at_once(const WeftZone *zone, const WeftOutput *output,
                                          const WeftPacket *packet)
{
    return output->busy_until_ps <= zone->now_ps && !output->first_queue &&
           output->lanes[packet->out_lane].credit_bytes >= packet->bytes;
}

/* No credit is spent or returned. The buffer is freed last, since a frame that ends a pause must
 * find this packet already on its link. */
static inline G_ALWAYS_INLINE void weft_depart_shared(WeftZone *zone, uint32_t port,
                                                      WeftOutput *output, uint32_t index,
                                                      WeftSwitchPath path)
{
    WeftPacket *packet = weft_packet(zone, index);
    uint32_t in_port = packet->in_port, in_lane = packet->in_lane, bytes = packet->bytes;
    bool was_held = packet->is_held;
    packet->is_held = false;
    zone->counts.switch_traversals++;
    if (path == WEFT_PATH_FULL && zone->notes_departures)
        weft_note_departure(zone, port, packet);
    packet->hops++;
    if (path == WEFT_PATH_FULL && G_UNLIKELY(zone->parameters.links_resend))
        weft_link_send_until_sound(zone, port, output, index, 0);
    else
        weft_link_transmit(zone, port, output, index, 0, bytes, 0);
    if (was_held)
        weft_release_shared(zone, in_port, in_lane, bytes);
}

/* The caller has counted its wait, and taken it off its lane's queued_bytes. */
static inline G_ALWAYS_INLINE void weft_depart(WeftZone *zone, uint32_t port, WeftOutput *output,
                                               uint32_t index, WeftSwitchPath path)
{
    WeftPacket *packet = weft_packet(zone, index);
    uint32_t in_port = packet->in_port, in_lane = packet->in_lane;
    uint32_t out_bytes = weft_out_charge(zone, output, packet, path);
    uint32_t in_bytes = path == WEFT_PATH_PLAIN ? out_bytes : weft_in_charge_bytes(zone, packet);
    zone->counts.switch_traversals++;
    bool owes_credit = path != WEFT_PATH_FULL || !zone->notes_departures ||
                       weft_note_departure(zone, port, packet);
    packet->hops++;
    WeftTime tail_leaves_ps =
        path == WEFT_PATH_PLAIN
            ? weft_link_transmit(zone, port, output, index, out_bytes, packet->bytes, 0)
        : path == WEFT_PATH_FULL && G_UNLIKELY(zone->parameters.links_resend)
            ? weft_link_send_until_sound(zone, port, output, index, out_bytes)
            : weft_link_send(zone, port, output, index, out_bytes, 0);
    if (owes_credit)
        weft_link_return_credit(zone, in_port, in_lane, in_bytes, tail_leaves_ps);
    if (path == WEFT_PATH_FULL && zone->inputs)
        weft_input_release(zone, in_port, in_lane, tail_leaves_ps);
}
