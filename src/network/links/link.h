/* A link: packets one way, credits the other. */
#pragma once

#include "network/state.h"

/* At least a picosecond, so that no two packets reach one port at once. */
static inline WeftTime weft_serialisation_ps(uint64_t byte_time, uint32_t bytes)
{
    WeftWideSum scaled = (WeftWideSum)byte_time * bytes + (1u << (WEFT_BYTE_TIME_BITS - 1));
    return MAX((WeftTime)(scaled >> WEFT_BYTE_TIME_BITS), 1);
}

/* A framed link acknowledges through the output of the port at which a packet comes in. */
static inline unsigned weft_start_framing(WeftZone *zone)
{
    return zone->parameters.framing.trailer_bytes ? WEFT_NEEDS_LIGHT_PATH | WEFT_COUPLES_PORTS : 0;
}

static inline uint32_t weft_wire_bytes(const WeftZone *zone, const WeftOutput *output,
                                       const WeftPacket *packet)
{
    return G_UNLIKELY(output->flags & WEFT_PORT_FRAMED)
               ? weft_framed_bytes(&zone->parameters.framing, packet->bytes)
               : packet->bytes;
}

static inline bool weft_link_is_bus(const WeftZone *zone, uint32_t port)
{
    return zone->parameters.has_host_buses && (port >= weft_host_port(zone->fabric, 0) ||
                                               weft_output(zone, port)->flags & WEFT_PORT_TO_HOST);
}

static inline void weft_wake_when_free(WeftZone *zone, uint32_t port, WeftOutput *output)
{
    output->flags |= WEFT_PORT_WAKE_POSTED;
    weft_post_own(zone, output->busy_until_ps, WEFT_EVENT_OUTPUT_FREE, port, 0);
}

/* It is neither sending nor about to choose among those that wait. */
static inline bool weft_link_is_free(const WeftZone *zone, const WeftOutput *output)
{
    return output->busy_until_ps <= zone->now_ps && !(output->flags & WEFT_PORT_WAKE_POSTED);
}

static inline void weft_link_stall(WeftZone *zone, uint32_t port, WeftOutput *output)
{
    if (output->flags & WEFT_PORT_STALLED)
        return;
    output->flags |= WEFT_PORT_STALLED;
    zone->stall_ps[port] -= zone->now_ps;
}

static inline void weft_link_end_stall(WeftZone *zone, uint32_t port, WeftOutput *output)
{
    if (!(output->flags & WEFT_PORT_STALLED))
        return;
    output->flags &= (uint8_t)~WEFT_PORT_STALLED;
    zone->stall_ps[port] += zone->now_ps;
}

/* For a link that some packet wants and cannot have: it is busy, or else it lacks credit. */
static inline void weft_link_await(WeftZone *zone, uint32_t port, WeftOutput *output)
{
    if (weft_link_is_free(zone, output))
        weft_link_stall(zone, port, output);
    else if (!(output->flags & WEFT_PORT_WAKE_POSTED))
        weft_wake_when_free(zone, port, output);
}

/* For a packet that has come in at a port. The acknowledgement goes ahead of all that waits. */
static inline void weft_link_acknowledge(WeftZone *zone, uint32_t port)
{
    WeftOutput *back = weft_output(zone, port);
    if (!(back->flags & WEFT_PORT_FRAMED))
        return;
    uint32_t bytes = zone->parameters.framing.ack_bytes;
    back->sent += bytes;
    back->busy_until_ps =
        MAX(back->busy_until_ps, zone->now_ps) + weft_serialisation_ps(back->byte_time, bytes);
    if (back->flags & WEFT_PORT_STALLED) {
        weft_link_end_stall(zone, port, back);
        weft_link_await(zone, port, back);
    }
}

static inline void weft_link_occupy(WeftZone *zone, uint32_t port, WeftOutput *output,
                                    uint32_t bytes, WeftTime start_ps, WeftTime tail_leaves_ps)
{
    output->busy_until_ps = tail_leaves_ps;
    uint64_t one_more = bytes + (UINT64_C(1) << WEFT_SENT_BYTES_BITS);
    if (G_UNLIKELY(__builtin_add_overflow(output->sent, one_more, &output->sent)) && zone->traffic)
        zone->traffic[port].sent_packets += WEFT_RECENT_PACKETS;
    if (G_LIKELY(!(output->flags & (WEFT_PORT_STALLED | WEFT_PORT_PACED))))
        return;
    weft_link_end_stall(zone, port, output);
    if (output->flags & WEFT_PORT_PACED)
        output->busy_until_ps = start_ps + weft_serialisation_ps(zone->host_byte_time, bytes);
}

/* Gives a packet a free link that has credit for its out_lane, starts it after a wait, and gives it
 * up. Returns when its tail leaves. */
static inline WeftTime weft_link_transmit(WeftZone *zone, uint32_t port, WeftOutput *output,
                                          uint32_t index, uint32_t charge_bytes, uint32_t bytes,
                                          WeftTime wait_ps)
{
    WeftPacket *packet = weft_packet(zone, index);
    WeftTime start_ps = zone->now_ps + wait_ps;
    WeftTime tail_leaves_ps = start_ps + weft_serialisation_ps(output->byte_time, bytes);
    weft_link_occupy(zone, port, output, bytes, start_ps, tail_leaves_ps);

    WeftTime flight_ps = weft_link_delay_ps(output), due_ps = tail_leaves_ps + flight_ps;
    WeftEventKind kind = WEFT_EVENT_DELIVERY;
    if (!(output->flags & WEFT_PORT_TO_HOST)) {
        const WeftSwitchKind *receiver = weft_peer_kind(zone, output);
        bool cuts_through = zone->parameters.forwarding == WEFT_FORWARDING_CUT_THROUGH;
        due_ps = (cuts_through ? start_ps : tail_leaves_ps) + flight_ps + receiver->delay_ps;
        kind = WEFT_EVENT_ARRIVAL;
        output->lanes[packet->out_lane].credit_bytes -= charge_bytes;
        packet->in_lane = packet->out_lane;
    } else if (!(zone->parameters.undelayed_lanes >> packet->out_lane & 1)) {
        due_ps += zone->parameters.host_delay_ps;
    }
    weft_partition_send_cargo(zone->partition, due_ps,
                              weft_event(due_ps, kind, output->peer_device, output->peer, index));
    return tail_leaves_ps;
}

/* With the link's framing. */
static inline WeftTime weft_link_send(WeftZone *zone, uint32_t port, WeftOutput *output,
                                      uint32_t index, uint32_t charge_bytes, WeftTime wait_ps)
{
    return weft_link_transmit(zone, port, output, index, charge_bytes,
                              weft_wire_bytes(zone, output, weft_packet(zone, index)), wait_ps);
}

/* The data of a WEFT_EVENT_CREDIT. */
static inline uint32_t weft_credit_lane(uint32_t credit)
{
    return credit & ((1u << WEFT_LANE_BITS) - 1);
}

static inline void weft_link_add_credit(WeftOutput *output, uint32_t credit)
{
    output->lanes[weft_credit_lane(credit)].credit_bytes += credit >> WEFT_LANE_BITS;
}

static inline bool weft_link_awaits_credit(const WeftOutput *output)
{
    return output->flags & WEFT_PORT_STALLED || output->awaited_lanes;
}

static inline G_ALWAYS_INLINE void weft_link_return_credit(WeftZone *zone, uint32_t in_port,
                                                           uint32_t lane, uint32_t charge_bytes,
                                                           WeftTime tail_leaves_ps)
{
    const WeftOutput *back = weft_output(zone, in_port);
    WeftTime due_ps = tail_leaves_ps + weft_link_delay_ps(back);
    weft_partition_send(zone->partition, due_ps,
                        weft_event(due_ps, WEFT_EVENT_CREDIT, back->peer_device, back->peer,
                                   charge_bytes << WEFT_LANE_BITS | lane));
}
