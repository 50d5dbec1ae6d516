#include "network/output_queue.h"

#include "base/random.h"

enum {
    /* Of grants to the longest queue, one in so many goes in turn instead, so that none starves. */
    GRANTS_TO_ONE_IN_TURN = 4,
    PACKETS_THAT_COUNT_AS_FULL = 32,
};

void weft_output_lane_leaders(const WeftShard *shard, const WeftOutput *output,
                              const WeftPacket *leaders[WEFT_MAX_LANES])
{
    bool by_age = shard->parameters.arbiter == WEFT_ARBITER_OLDEST;
    for (uint32_t lane = 0; lane < WEFT_MAX_LANES; lane++)
        leaders[lane] = NULL;
    for (uint32_t queue = output->first_queue; queue;
         queue = weft_packet(shard, queue)->next_queue) {
        const WeftPacket *head = weft_queue_head(shard, queue), *leader = leaders[head->out_lane];
        if (!leader || (by_age && head->created_ps < leader->created_ps))
            leaders[head->out_lane] = head;
    }
}

static bool has_credit(const WeftOutput *output, const WeftPacket *head, const WeftPacket *leader)
{
    return MAX(head->bytes, leader->bytes) <= output->lanes[head->out_lane].credit_bytes;
}

static uint32_t fullness(const WeftShard *shard, const WeftOutput *output, uint32_t queue)
{
    const WeftPacket *last = weft_packet(shard, queue);
    uint64_t bytes = last->bytes;
    if (shard->inputs)
        bytes += weft_input_lane(shard, last->in_port, last->in_lane)->behind_bytes;
    for (uint32_t index = last->next, count = 1; index != queue;
         index = weft_packet(shard, index)->next) {
        if (++count == PACKETS_THAT_COUNT_AS_FULL)
            return WEFT_BUFFER_LEVELS - 1;
        bytes += weft_packet(shard, index)->bytes;
    }
    return weft_buffer_level(weft_own_class(shard, output), bytes);
}

/* The lowest is served, and of equals the one whose turn comes first. */
static int64_t rank(const WeftShard *shard, const WeftOutput *output, uint32_t queue,
                    WeftArbiter arbiter)
{
    const WeftPacket *head = weft_queue_head(shard, queue);
    if (arbiter != WEFT_ARBITER_LONGEST)
        return arbiter == WEFT_ARBITER_OLDEST ? head->created_ps : 0;
    bool gives_way = shard->parameters.prefers_through && head->hops == 0;
    return (gives_way ? WEFT_BUFFER_LEVELS : 0) - (int64_t)fullness(shard, output, queue);
}

static WeftArbiter arbiter_now(const WeftShard *shard, const WeftOutput *output)
{
    if (shard->parameters.arbiter != WEFT_ARBITER_LONGEST)
        return shard->parameters.arbiter;
    uint32_t luck = weft_random_vary(weft_queue_head(shard, output->first_queue)->salt,
                                     (uint32_t)shard->now_ps);
    return weft_random_below(luck, GRANTS_TO_ONE_IN_TURN) ? WEFT_ARBITER_LONGEST
                                                          : WEFT_ARBITER_ROUND_ROBIN;
}

/* Among the queues of some lanes. Notes the lanes that could have been served. */
static WeftGrant grant_among(const WeftShard *shard, const WeftOutput *output,
                             const WeftPacket *const *leaders, uint32_t *lanes)
{
    WeftArbiter arbiter = arbiter_now(shard, output);
    uint32_t allowed = *lanes;
    WeftGrant grant = { 0 };
    int64_t best_rank = 0;
    *lanes = 0;
    for (uint32_t previous = WEFT_NO_ITEM, queue = output->first_queue; queue;
         previous = queue, queue = weft_packet(shard, queue)->next_queue) {
        const WeftPacket *head = weft_queue_head(shard, queue);
        if (!has_credit(output, head, leaders[head->out_lane])) {
            grant.lacks_credit = true;
        } else if (allowed >> head->out_lane & 1 && weft_input_is_free(shard, head->in_port)) {
            *lanes |= 1u << head->out_lane;
            int64_t own_rank = rank(shard, output, queue, arbiter);
            if (!grant.queue || own_rank < best_rank) {
                best_rank = own_rank;
                grant.queue = queue;
                grant.previous = previous;
            }
        }
    }
    return grant;
}

WeftGrant weft_arbitrate_fully(WeftShard *shard, uint32_t port, const WeftOutput *output)
{
    const WeftPacket *leaders[WEFT_MAX_LANES];
    weft_output_lane_leaders(shard, output, leaders);
    uint32_t lanes = UINT32_MAX;
    WeftGrant grant = grant_among(shard, output, leaders, &lanes);
    if (!(lanes & (lanes - 1)))
        return grant;
    if (lanes & shard->parameters.urgent_lanes)
        lanes &= shard->parameters.urgent_lanes;
    else if (shard->policy.choose_lanes)
        lanes = shard->policy.choose_lanes(shard->policy.context, port, lanes);
    else
        return grant;
    return grant_among(shard, output, leaders, &lanes);
}
