/* Routes a packet and selects one of its candidates. */
#pragma once

#include "network/switch/bubble.h"
#include "routing/algorithms/grid_steps.h"
#include "routing/draws.h"

/* Credit that no waiting packet has a claim on. */
static inline int64_t weft_lane_room_bytes(const WeftOutput *output, uint32_t lane)
{
    return (int64_t)output->lanes[lane].credit_bytes - output->lanes[lane].queued_bytes;
}

/* One of the 32 bits of WeftPacket.awaited_lanes. */
static inline uint32_t weft_awaited_bit(const WeftShard *shard, uint32_t port, uint32_t lane)
{
    return 1u << (port * shard->parameters.routing->lane_count + shard->routing_lane[lane]) % 32;
}

static inline WeftRouteQuery weft_route_query_at(const WeftShard *shard, const WeftPacket *packet,
                                                 uint32_t at, bool is_from_host)
{
    return (WeftRouteQuery){
        .at = at,
        .source = packet->source,
        .destination = packet->destination,
        .destination_switch = packet->destination_switch,
        .in_port = packet->in_port,
        .in_lane = is_from_host ? packet->entry_lane : shard->routing_lane[packet->in_lane],
        .entry_lane = packet->entry_lane,
    };
}

static inline WeftRouteQuery weft_route_query(const WeftShard *shard, const WeftPacket *packet)
{
    return weft_route_query_at(shard, packet, shard->device,
                               weft_output(shard, packet->in_port)->flags & WEFT_PORT_TO_HOST);
}

static inline uint32_t weft_random_place(const WeftPacket *packet, uint32_t at, size_t count)
{
    return weft_drawn_place(packet->salt, at, count);
}

/* Among shard->hops. */
static inline WeftHop weft_random_hop(const WeftShard *shard, const WeftPacket *packet, uint32_t at,
                                      size_t hop_count)
{
    return shard->hops[weft_random_place(packet, at, hop_count)];
}

/* Among shard->hops. As weft_select. */
uint32_t weft_select_least_loaded(WeftShard *shard, WeftPacket *packet, size_t hop_count);

/* Among the routing's answers to a query. As weft_select. */
static inline G_ALWAYS_INLINE uint32_t weft_select_hop(WeftShard *shard, WeftPacket *packet,
                                                       const WeftRouteQuery *query)
{
    const WeftRouting *routing = shard->parameters.routing;
    size_t count = routing->candidates(routing, query, shard->hops);
    WeftHop hop = shard->hops[0];
    if (count > 1 || routing->bubble_lanes) {
        if (routing->selection == WEFT_SELECT_LEAST_LOADED)
            return weft_select_least_loaded(shard, packet, count);
        hop = weft_random_hop(shard, packet, shard->device, count);
        if (routing->bubble_lanes) {
            shard->hops[0] = hop;
            return weft_select_least_loaded(shard, packet, 1);
        }
    }
    packet->out_lane = hop.lane;
    /* Lane groups come with one more lane, which is in none of them. */
    if (shard->parameters.routed_lane_count >
        routing->lane_count + shard->parameters.keeps_lane_groups) {
        uint32_t copy = shard->parameters.keeps_lane_groups
                            ? weft_packet_extra(packet)->lane_group
                            : weft_random_below(packet->salt, shard->lanes_serving[hop.lane]);
        packet->out_lane = (uint8_t)(hop.lane + copy * routing->lane_count);
    }
    return shard->fabric->first_port[shard->device] + hop.port;
}

static inline uint32_t weft_select_host(const WeftShard *shard, WeftPacket *packet)
{
    packet->out_lane = 0;
    return shard->sockets[packet->destination].port;
}

/* Sets the packet's out_lane and returns its output. If it must have room and no candidate has any,
 * marks the lanes that it waits for and returns WEFT_NONE. */
static inline uint32_t weft_select(WeftShard *shard, WeftPacket *packet)
{
    if (shard->device == packet->destination_switch)
        return weft_select_host(shard, packet);
    WeftRouteQuery query = weft_route_query(shard, packet);
    return weft_select_hop(shard, packet, &query);
}

/* For a packet from a link, under oblivious routing, where the route depends on nothing that other
 * events change and so can be found early. As weft_select, and also leaves the output in the
 * packet's `next`. Give `steps` only if it is weft_dor_grid_steps of the usual routing, and there
 * are no lanes to spare. */
static inline G_ALWAYS_INLINE uint32_t weft_route_ahead(WeftShard *shard, WeftEvent arrival,
                                                        const WeftGridSteps *steps, bool is_mended)
{
    WeftPacket *packet = weft_packet(shard, arrival.data);
    uint32_t at = arrival.node;
    packet->in_port = weft_event_subject(arrival);
    if (at == packet->destination_switch)
        return packet->next = weft_select_host(shard, packet);
    WeftRouteQuery query = weft_route_query_at(shard, packet, at, packet->hops == 0);
    WeftHop hops[2];
    size_t count = steps ? weft_grid_ordered_hops(steps, &query, 0, false, hops) : 0;
    if (!steps || (is_mended && G_UNLIKELY((packet->hops == 0) | (count == 2) |
                                           (query.in_lane > steps->wrap_lane)))) {
        shard->device = at;
        return packet->next = weft_select_hop(shard, packet, &query);
    }
    WeftHop hop = G_UNLIKELY(count == 2) && weft_random_place(packet, at, 2) ? hops[1] : hops[0];
    packet->out_lane = hop.lane;
    return packet->next = at * steps->radix + hop.port;
}
