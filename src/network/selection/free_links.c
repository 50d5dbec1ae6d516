#include "base/random.h"
#include "network/selection/undecided.h"
#include "network/switch/output_queue.h"

static inline int64_t merit_of(const WeftZone *zone, uint32_t port, uint32_t lane,
                               const WeftPacket *packet)
{
    const WeftOutput *output = weft_output(zone, port);
    if (!weft_link_is_free(zone, output) || weft_spare_bytes(zone, port, lane, packet) < 0)
        return -1;
    return weft_buffer_level(weft_peer_kind(zone, output),
                             (uint64_t)weft_lane_room_bytes(output, lane));
}

static uint32_t choose(WeftZone *zone, WeftPacket *packet, size_t hop_count)
{
    return weft_choose_best(zone, packet, hop_count, merit_of);
}

/* The bits of WeftPacket.awaited_lanes that stand for a port's lanes, and for those with room. */
typedef struct {
    uint32_t all, with_room;
} LaneBits;

static LaneBits lane_bits(const WeftZone *zone, uint32_t port)
{
    LaneBits bits = { 0 };
    for (uint32_t lane = 0; lane < zone->parameters.routed_lane_count; lane++) {
        uint32_t bit = weft_awaited_bit(zone, port, lane);
        bits.all |= bit;
        if (weft_lane_room_bytes(weft_output(zone, port), lane) > 0)
            bits.with_room |= bit;
    }
    return bits;
}

/* Lots are drawn among equal buffers. The longest wait would be that of the host's own packets,
 * which are the ones passed over. A buffer has one lot, so that its packets keep their order. */
static int64_t rank_of(const WeftZone *zone, const WeftPacket *packet, WeftGrantRule rule)
{
    if (zone->parameters.urgent_lanes >> packet->entry_lane & 1)
        return INT64_MIN;
    rule.by_length &= zone->inputs != NULL;
    int64_t rank = weft_service_rank(zone, packet, 0, rule);
    if (zone->parameters.arbiter != WEFT_ARBITER_LONGEST)
        return rank;
    uint32_t buffer = packet->in_port << WEFT_LANE_BITS | packet->in_lane;
    return rank * (INT64_C(1) << 32) + weft_random_vary((uint32_t)zone->now_ps, buffer);
}

static bool is_awaited(const WeftZone *zone, uint32_t port)
{
    uint32_t bits = lane_bits(zone, port).all, index = zone->undecided[zone->device].list.first;
    while (index && !(weft_packet(zone, index)->awaited_lanes & bits))
        index = weft_packet(zone, index)->next;
    return index;
}

/* A link is stalled no longer if all that waited for it have gone another way. */
static void end_forsaken_stalls(WeftZone *zone)
{
    const uint32_t *first_port = &zone->fabric->first_port[zone->device];
    for (uint32_t port = first_port[0]; port < first_port[1]; port++) {
        WeftOutput *output = weft_output(zone, port);
        if (output->flags & WEFT_PORT_STALLED && !output->first_queue && !is_awaited(zone, port))
            weft_link_end_stall(zone, port, output);
    }
}

/* Gives a free link to the first in rank that can take it. False if there is none. */
static bool grant_link(WeftZone *zone, uint32_t port)
{
    LaneBits bits = lane_bits(zone, port);
    WeftGrantRule rule = weft_grant_rule(zone, port);
    struct {
        uint32_t previous, index, port;
        int64_t rank;
    } best = { .rank = INT64_MAX };
    uint32_t waiting = 0;
    for (uint32_t previous = WEFT_NO_ITEM, index = zone->undecided[zone->device].list.first; index;
         previous = index, index = weft_packet(zone, index)->next) {
        WeftPacket *packet = weft_packet(zone, index);
        waiting += (packet->awaited_lanes & bits.all) != 0;
        if (!(packet->awaited_lanes & bits.with_room))
            continue;
        int64_t rank = rank_of(zone, packet, rule);
        uint32_t chosen = rank < best.rank ? weft_select_again(zone, packet) : WEFT_NONE;
        if (chosen == WEFT_NONE)
            continue;
        best.previous = previous;
        best.index = index;
        best.port = chosen;
        best.rank = rank;
    }
    if (waiting == (best.index ? 1 : 0))
        weft_output(zone, port)->awaited_lanes = 0;
    if (!best.index)
        return false;
    weft_decide(zone, best.previous, best.index, best.port);
    end_forsaken_stalls(zone);
    return true;
}

static void offer_link(WeftZone *zone, uint32_t port)
{
    WeftOutput *output = weft_output(zone, port);
    while (output->awaited_lanes && weft_link_is_free(zone, output) && grant_link(zone, port))
        continue;
    if (output->awaited_lanes)
        weft_link_await(zone, port, output);
}

static void offer_room(WeftZone *zone, uint32_t port, uint32_t lane G_GNUC_UNUSED)
{
    offer_link(zone, port);
}

const WeftSelector weft_free_links = { .choose = choose,
                                       .offer_room = offer_room,
                                       .offer_link = offer_link,
                                       .reconsidered = end_forsaken_stalls,
                                       .reads_all_outputs = true };
