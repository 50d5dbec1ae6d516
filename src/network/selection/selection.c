#include "network/selection/selection.h"

#include "network/links/link_down.h"

typedef struct {
    uint32_t port, lane;
    int64_t merit;
    uint32_t ties;
} Choice;

/* The nth of equal lanes replaces the choice once in n times, so all are equally likely. */
static void consider(Choice *best, uint32_t port, uint32_t lane, int64_t merit, uint32_t luck)
{
    if (merit < best->merit)
        return;
    uint32_t ties = merit == best->merit ? best->ties + 1 : 1;
    if (ties == 1 || weft_random_below(weft_random_vary(luck, ties), ties) == 0)
        *best = (Choice){ .port = port, .lane = lane, .merit = merit };
    best->ties = ties;
}

/* Negative if the packet cannot take the lane now. */
static inline int64_t merit_of(const WeftZone *zone, uint32_t port, uint32_t lane,
                               const WeftPacket *packet)
{
    const WeftOutput *output = weft_output(zone, port);
    int64_t room_bytes = weft_lane_room_bytes(output, lane);
    int64_t spare_bytes = room_bytes - weft_needed_bytes(zone, packet, port, lane);
    if (!zone->parameters.takes_free_links || spare_bytes < 0)
        return spare_bytes;
    if (!weft_link_is_free(zone, output))
        return -1;
    return weft_buffer_level(weft_peer_kind(zone, output), (uint64_t)room_bytes);
}

/* The lanes that can serve a packet as one of the routing's: from first, by the routing's count. */
typedef struct {
    uint32_t first, end;
} LaneRange;

static LaneRange lanes_for(const WeftZone *zone, const WeftPacket *packet, const WeftHop *hop)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    if (!parameters->keeps_lane_groups)
        return (LaneRange){ hop->lane, parameters->routed_lane_count };
    uint32_t lane =
        hop->lane + weft_packet_extra(packet)->lane_group * parameters->routing->lane_count;
    return (LaneRange){ lane, lane + 1 };
}

static void await_candidates(WeftZone *zone, WeftPacket *packet, size_t hop_count)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    packet->awaited_lanes = 0;
    for (const WeftHop *hop = zone->hops; hop < zone->hops + hop_count; hop++) {
        uint32_t port = zone->fabric->first_port[zone->device] + hop->port;
        WeftOutput *output = weft_output(zone, port);
        packet->awaited_lanes |= weft_awaited_bit(zone, port, hop->lane);
        LaneRange lanes = lanes_for(zone, packet, hop);
        for (uint32_t lane = lanes.first; lane < lanes.end; lane += parameters->routing->lane_count)
            output->awaited_lanes |= (uint16_t)(1u << lane);
        if (parameters->takes_free_links)
            weft_link_await(zone, port, output);
    }
}

/* Leaves out the candidates whose links are down, unless that leaves none. An escape stays, since
 * to be dropped there is better than to wait for ever. */
static size_t keep_live_hops(const WeftZone *zone, size_t hop_count)
{
    size_t kept = 0;
    for (const WeftHop *hop = zone->hops; hop < zone->hops + hop_count; hop++)
        if (hop->is_escape ||
            !weft_link_is_down(zone, zone->fabric->first_port[zone->device] + hop->port))
            zone->hops[kept++] = *hop;
    return MAX(kept, 1);
}

/* A packet commits to a lane only when room there is certain. Otherwise it could wait for ever on
 * an adaptive lane while its escape stood free. */
uint32_t weft_select_least_loaded(WeftZone *zone, WeftPacket *packet, size_t hop_count)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    uint32_t luck = weft_random_vary(packet->salt, zone->device);
    Choice best = { .port = WEFT_NONE, .merit = 0 };
    bool has_preferred = false;
    if (parameters->down_ps)
        hop_count = keep_live_hops(zone, hop_count);
    for (const WeftHop *hop = zone->hops; hop < zone->hops + hop_count; hop++) {
        if (hop->is_escape && has_preferred)
            break;
        uint32_t port = zone->fabric->first_port[zone->device] + hop->port;
        LaneRange lanes = lanes_for(zone, packet, hop);
        for (uint32_t lane = lanes.first; lane < lanes.end; lane += parameters->routing->lane_count)
            consider(&best, port, lane, merit_of(zone, port, lane, packet), luck);
        has_preferred = !hop->is_escape && best.port != WEFT_NONE;
    }
    if (best.port == WEFT_NONE)
        await_candidates(zone, packet, hop_count);
    packet->out_lane = (uint8_t)best.lane;
    return best.port;
}
