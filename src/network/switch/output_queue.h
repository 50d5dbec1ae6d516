/* The packets that wait for one output, and the arbiter that serves them.
 *
 * There is a virtual output queue for each input and output lane, but only those that hold packets
 * exist, so nothing has the size ports x ports. In a shared buffer all inputs join one. A queue is
 * a ring of packets, named by its last one. The output lists its queues in the order of their
 * turns. */
#pragma once

#include "network/state.h"

/* A queue, and the one before it in the output's list. */
typedef struct {
    uint32_t queue, previous;
    bool lacks_credit; /* some lane has a packet waiting and no credit for it */
} WeftGrant;

static inline uint32_t *weft_link_to_queue(const WeftZone *zone, WeftOutput *output,
                                           uint32_t previous)
{
    return previous ? &weft_packet(zone, previous)->next_queue : &output->first_queue;
}

static inline WeftPacket *weft_queue_head(const WeftZone *zone, uint32_t queue)
{
    return weft_packet(zone, weft_packet(zone, queue)->next);
}

static inline void weft_output_enqueue(const WeftZone *zone, WeftOutput *output, uint32_t index,
                                       bool mixes_inputs)
{
    WeftPacket *packet = weft_packet(zone, index);
    uint32_t previous = WEFT_NO_ITEM, queue = output->first_queue;
    packet->next = index;
    packet->next_queue = WEFT_NO_ITEM;
    while (queue) {
        WeftPacket *last = weft_packet(zone, queue);
        if ((mixes_inputs || last->in_port == packet->in_port) &&
            last->out_lane == packet->out_lane) {
            packet->next = last->next;
            packet->next_queue = last->next_queue;
            last->next = index;
            break;
        }
        previous = queue;
        queue = last->next_queue;
    }
    *weft_link_to_queue(zone, output, previous) = index;
    if (!packet->next_queue)
        output->last_queue = index;
}

/* Takes the granted queue's first packet, and sends the rest of it to the back of the list. */
static inline uint32_t weft_output_dequeue(const WeftZone *zone, WeftOutput *output,
                                           WeftGrant grant)
{
    WeftPacket *last = weft_packet(zone, grant.queue);
    uint32_t head = last->next;
    *weft_link_to_queue(zone, output, grant.previous) = last->next_queue;
    if (!last->next_queue)
        output->last_queue = grant.previous;
    if (head != grant.queue) {
        last->next = weft_packet(zone, head)->next;
        last->next_queue = WEFT_NO_ITEM;
        *weft_link_to_queue(zone, output, output->last_queue) = grant.queue;
        output->last_queue = grant.queue;
    }
    return head;
}

/* Moves a lane's packets to a list in their order, where all inputs join one queue. */
void weft_output_take_lane(const WeftZone *zone, WeftOutput *output, uint32_t lane,
                           WeftPacketList *list);

static inline bool weft_input_is_free(const WeftZone *zone, uint32_t port)
{
    return !zone->inputs || zone->inputs[port].busy_until_ps <= zone->now_ps;
}

/* For each lane, the packet that its credit is kept for, or NULL. Others on the lane must not pass
 * it while credit is short, or small packets would starve a large one. */
void weft_output_lane_leaders(const WeftZone *zone, const WeftOutput *output,
                              const WeftPacket *leaders[WEFT_MAX_LANES]);

/* What an output heeds at this instant. */
typedef struct {
    bool by_length, through_first;
} WeftGrantRule;

WeftGrantRule weft_grant_rule(const WeftZone *zone, uint32_t port);

/* The lowest is served, and of equals the first. `queue` is WEFT_NO_ITEM for an undecided packet.
 */
int64_t weft_service_rank(const WeftZone *zone, const WeftPacket *head, uint32_t queue,
                          WeftGrantRule rule);

/* By age or length, or with urgent lanes or the policy's choice of lane. */
WeftGrant weft_arbitrate_fully(WeftZone *zone, uint32_t port, const WeftOutput *output);

static inline bool weft_waits_on_other_lanes(const WeftZone *zone, const WeftOutput *output,
                                             uint32_t lanes)
{
    for (uint32_t lane = 0; lane < zone->parameters.lane_count; lane++)
        if (!(lanes >> lane & 1) && output->lanes[lane].queued_bytes)
            return true;
    return false;
}

/* The queue is WEFT_NO_ITEM if no packet can go now. */
static inline WeftGrant weft_arbitrate(WeftZone *zone, uint32_t port, const WeftOutput *output)
{
    if (G_UNLIKELY(zone->parameters.arbiter != WEFT_ARBITER_ROUND_ROBIN ||
                   zone->policy.choose_lanes || zone->parameters.urgent_lanes) &&
        output->first_queue != output->last_queue)
        return weft_arbitrate_fully(zone, port, output);
    uint32_t short_lanes = 0, previous = WEFT_NO_ITEM, queue = output->first_queue;
    for (; queue; previous = queue, queue = weft_packet(zone, queue)->next_queue) {
        const WeftPacket *head = weft_queue_head(zone, queue);
        if (head->bytes > output->lanes[head->out_lane].credit_bytes) {
            short_lanes |= 1u << head->out_lane;
            if (!weft_waits_on_other_lanes(zone, output, short_lanes))
                return (WeftGrant){ .lacks_credit = true };
        }
        if (!(short_lanes >> head->out_lane & 1) && weft_input_is_free(zone, head->in_port))
            break;
    }
    return (WeftGrant){ queue, previous, short_lanes != 0 };
}
