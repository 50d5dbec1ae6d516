#include "network/selection/undecided.h"

#include "base/random.h"
#include "network/links/link.h"
#include "network/selection/selection.h"
#include "network/switch/deposit.h"
#include "network/switch/output_queue.h"
#include "network/switch/switch.h"

static uint32_t select_again(WeftZone *zone, WeftPacket *packet)
{
    return weft_keeps_to_line(zone, packet) ? weft_select_along_line(zone, packet)
                                            : weft_select(zone, packet);
}

/* The packet has its out_lane. */
static void decide(WeftZone *zone, uint32_t previous, uint32_t index, uint32_t port)
{
    WeftUndecided *undecided = &zone->undecided[zone->device];
    const WeftPacket *packet = weft_packet(zone, index);
    *(previous ? &weft_packet(zone, previous)->next : &undecided->list.first) = packet->next;
    if (!packet->next)
        undecided->list.last = previous;
    undecided->count--;
    weft_switch_send(zone, index, (WeftChannel){ port, packet->out_lane });
}

void weft_offer_room(WeftZone *zone, uint32_t port, uint32_t lane)
{
    WeftOutput *output = weft_output(zone, port);
    WeftPacketList *list = &zone->undecided[zone->device].list;
    uint32_t bit = weft_awaited_bit(zone, port, lane), previous = WEFT_NO_ITEM;
    for (uint32_t index = list->first, next; index; index = next) {
        WeftPacket *packet = weft_packet(zone, index);
        uint32_t chosen = WEFT_NONE;
        next = packet->next;
        if (packet->awaited_lanes & bit) {
            if (weft_lane_room_bytes(output, lane) < packet->bytes)
                return;
            chosen = select_again(zone, packet);
        }
        if (chosen == WEFT_NONE) {
            previous = index;
            continue;
        }
        decide(zone, previous, index, chosen);
    }
    /* Room for one is not enough for those that wait to enter a ring. */
    if (!weft_is_bubble_lane(zone, output, lane) ||
        weft_lane_room_bytes(output, lane) >= 2 * (int64_t)zone->parameters.full_packet_bytes)
        output->awaited_lanes &= (uint16_t) ~(1u << lane);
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

void weft_end_forsaken_stalls(WeftZone *zone)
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
        uint32_t chosen = rank < best.rank ? select_again(zone, packet) : WEFT_NONE;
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
    decide(zone, best.previous, best.index, best.port);
    weft_end_forsaken_stalls(zone);
    return true;
}

void weft_offer_link(WeftZone *zone, uint32_t port)
{
    WeftOutput *output = weft_output(zone, port);
    while (output->awaited_lanes && weft_link_is_free(zone, output) && grant_link(zone, port))
        continue;
    if (output->awaited_lanes)
        weft_link_await(zone, port, output);
}
