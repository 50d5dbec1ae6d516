#include "network/switch/output_queue.h"

#include "base/random.h"

/* The other grants go in turn, so that no short queue starves. */
static const double longest_share = 0.75;

enum {
    PACKETS_THAT_COUNT_AS_FULL = 32,
};

void weft_output_take_lane(const WeftZone *zone, WeftOutput *output, uint32_t lane,
                           WeftPacketList *list)
{
    for (;;) {
        WeftGrant place = { .queue = output->first_queue };
        while (place.queue && weft_packet(zone, place.queue)->out_lane != lane)
            place = (WeftGrant){ weft_packet(zone, place.queue)->next_queue, place.queue, false };
        if (!place.queue)
            return;
        weft_packet_list_append(zone, list, weft_output_dequeue(zone, output, place));
    }
}

void weft_output_lane_leaders(const WeftZone *zone, const WeftOutput *output,
                              const WeftPacket *leaders[WEFT_MAX_LANES])
{
    bool by_age = zone->parameters.arbiter == WEFT_ARBITER_OLDEST;
    for (uint32_t lane = 0; lane < WEFT_MAX_LANES; lane++)
        leaders[lane] = NULL;
    for (uint32_t queue = output->first_queue; queue;
         queue = weft_packet(zone, queue)->next_queue) {
        const WeftPacket *head = weft_queue_head(zone, queue), *leader = leaders[head->out_lane];
        if (!leader || (by_age && head->created_ps < leader->created_ps))
            leaders[head->out_lane] = head;
    }
}

static bool has_credit(const WeftOutput *output, const WeftPacket *head, const WeftPacket *leader)
{
    return MAX(head->bytes, leader->bytes) <= output->lanes[head->out_lane].credit_bytes;
}

WeftGrantRule weft_grant_rule(const WeftZone *zone, uint32_t port)
{
    if (zone->parameters.arbiter != WEFT_ARBITER_LONGEST)
        return (WeftGrantRule){ 0 };
    uint32_t instant = weft_random_vary((uint32_t)zone->now_ps, port);
    return (WeftGrantRule){
        .by_length = weft_random_share(weft_random_vary(instant, 0)) < longest_share,
        .through_first =
            weft_random_share(weft_random_vary(instant, 1)) < zone->parameters.through_share,
    };
}

/* Of the packets behind a queue's head. */
static uint64_t bytes_behind(const WeftZone *zone, uint32_t queue)
{
    uint64_t bytes = 0;
    for (uint32_t index = weft_packet(zone, queue)->next, count = 1; index != queue;) {
        if (++count == PACKETS_THAT_COUNT_AS_FULL)
            return UINT32_MAX;
        index = weft_packet(zone, index)->next;
        bytes += weft_packet(zone, index)->bytes;
    }
    return bytes;
}

int64_t weft_service_rank(const WeftZone *zone, const WeftPacket *head, uint32_t queue,
                          WeftGrantRule rule)
{
    if (zone->parameters.arbiter == WEFT_ARBITER_OLDEST)
        return head->created_ps;
    int64_t rank = rule.through_first && head->hops == 0 ? WEFT_BUFFER_LEVELS : 0;
    if (!rule.by_length)
        return rank;
    uint64_t bytes = head->bytes + (queue ? bytes_behind(zone, queue) : 0);
    if (zone->inputs)
        bytes += weft_input_lane(zone, head->in_port, head->in_lane)->behind_bytes;
    return rank - weft_buffer_level(weft_own_kind(zone, weft_output(zone, head->in_port)), bytes);
}

/* Among the queues of some lanes. Notes the lanes that could have been served. */
static WeftGrant grant_among(const WeftZone *zone, const WeftOutput *output,
                             const WeftPacket *const *leaders, WeftGrantRule rule, uint32_t *lanes)
{
    uint32_t allowed = *lanes;
    WeftGrant grant = { 0 };
    int64_t best_rank = 0;
    *lanes = 0;
    for (uint32_t previous = WEFT_NO_ITEM, queue = output->first_queue; queue;
         previous = queue, queue = weft_packet(zone, queue)->next_queue) {
        const WeftPacket *head = weft_queue_head(zone, queue);
        if (!has_credit(output, head, leaders[head->out_lane])) {
            grant.lacks_credit = true;
        } else if (allowed >> head->out_lane & 1 && weft_input_is_free(zone, head->in_port)) {
            *lanes |= 1u << head->out_lane;
            int64_t own_rank = weft_service_rank(zone, head, queue, rule);
            if (!grant.queue || own_rank < best_rank) {
                best_rank = own_rank;
                grant.queue = queue;
                grant.previous = previous;
            }
        }
    }
    return grant;
}

/* Where each lane has one queue: an urgent one, or else the first that is not paused. */
static WeftGrant grant_by_priority(const WeftZone *zone, const WeftOutput *output)
{
    WeftGrant grant = { .lacks_credit = true };
    for (uint32_t previous = WEFT_NO_ITEM, queue = output->first_queue; queue;
         previous = queue, queue = weft_packet(zone, queue)->next_queue) {
        uint32_t lane = weft_packet(zone, queue)->out_lane;
        if (zone->parameters.urgent_lanes >> lane & 1)
            return (WeftGrant){ queue, previous, false };
        if (!grant.queue && output->lanes[lane].credit_bytes > 0)
            grant = (WeftGrant){ queue, previous, false };
    }
    return grant;
}

WeftGrant weft_arbitrate_fully(WeftZone *zone, uint32_t port, const WeftOutput *output)
{
    if (zone->shared_ports)
        return grant_by_priority(zone, output);
    const WeftPacket *leaders[WEFT_MAX_LANES];
    weft_output_lane_leaders(zone, output, leaders);
    uint32_t lanes = UINT32_MAX;
    WeftGrantRule rule = weft_grant_rule(zone, port);
    WeftGrant grant = grant_among(zone, output, leaders, rule, &lanes);
    if (!(lanes & (lanes - 1)))
        return grant;
    if (lanes & zone->parameters.urgent_lanes)
        lanes &= zone->parameters.urgent_lanes;
    else if (zone->policy.choose_lanes)
        lanes = zone->policy.choose_lanes(zone->policy.context, port, lanes);
    else
        return grant;
    return grant_among(zone, output, leaders, rule, &lanes);
}
