#include "network/switch/queue_lifetime.h"

#include "network/switch/output_queue.h"

enum {
    STALL_LIFETIMES = 8,
};

struct WeftLaneClock {
    WeftTime moved_ps; /* when a packet last left, sent or dropped */
    WeftTime stalled_until_ps;
    uint32_t drops_in_a_row;
};

void weft_queue_lifetime_init(WeftShard *shard)
{
    const WeftNetworkParameters *parameters = &shard->parameters;
    if (parameters->to_switch.head_ps || parameters->to_host.head_ps || parameters->stay_ps)
        shard->lane_clocks =
            g_new0(WeftLaneClock, (size_t)shard->fabric->port_count * parameters->lane_count);
}

static WeftLaneClock *clock_of(const WeftShard *shard, uint32_t port, uint32_t lane)
{
    return &shard->lane_clocks[(size_t)port * shard->parameters.lane_count + lane];
}

static const WeftHeadLifetime *rule_of(const WeftShard *shard, uint32_t port)
{
    return weft_output(shard, port)->flags & WEFT_PORT_TO_HOST ? &shard->parameters.to_host
                                                               : &shard->parameters.to_switch;
}

static WeftTime after(WeftTime start_ps, WeftTime limit_ps)
{
    return limit_ps ? start_ps + limit_ps : WEFT_NEVER;
}

bool weft_lane_is_stalled(const WeftShard *shard, uint32_t port, uint32_t lane)
{
    return shard->now_ps < clock_of(shard, port, lane)->stalled_until_ps;
}

static void set_timer(WeftShard *shard, uint32_t port, WeftTime due_ps)
{
    WeftOutput *output = weft_output(shard, port);
    output->flags &= (uint8_t)~WEFT_PORT_TIMER_POSTED;
    if (due_ps == WEFT_NEVER)
        return;
    output->flags |= WEFT_PORT_TIMER_POSTED;
    weft_post_own(shard, due_ps, WEFT_EVENT_QUEUE_TIMER, port, 0);
}

/* A timer that is already set is due no later than the new packet. */
void weft_queue_lifetime_watch(WeftShard *shard, uint32_t port)
{
    if (!(weft_output(shard, port)->flags & WEFT_PORT_TIMER_POSTED))
        set_timer(shard, port,
                  MIN(after(shard->now_ps, rule_of(shard, port)->head_ps),
                      after(shard->now_ps, shard->parameters.stay_ps)));
}

void weft_queue_lifetime_renew(WeftShard *shard, uint32_t port, uint32_t lane)
{
    *clock_of(shard, port, lane) = (WeftLaneClock){ .moved_ps = shard->now_ps };
}

static WeftTime head_deadline_ps(const WeftShard *shard, uint32_t port, const WeftPacket *head)
{
    return after(MAX(head->arrived_ps, clock_of(shard, port, head->out_lane)->moved_ps),
                 rule_of(shard, port)->head_ps);
}

static WeftTime deadline_ps(const WeftShard *shard, uint32_t port, const WeftPacket *head)
{
    if (weft_lane_is_stalled(shard, port, head->out_lane))
        return shard->now_ps;
    return MIN(head_deadline_ps(shard, port, head),
               after(head->arrived_ps, shard->parameters.stay_ps));
}

static WeftDropCause note_drop(WeftShard *shard, uint32_t port, const WeftPacket *head)
{
    if (weft_lane_is_stalled(shard, port, head->out_lane))
        return WEFT_DROP_LANE_STALLED;
    WeftLaneClock *clock = clock_of(shard, port, head->out_lane);
    const WeftHeadLifetime *rule = rule_of(shard, port);
    bool was_stuck = head_deadline_ps(shard, port, head) <= shard->now_ps;
    clock->moved_ps = shard->now_ps;
    weft_output(shard, port)->flags |= WEFT_PORT_HAS_DROPPED;
    if (!was_stuck)
        return WEFT_DROP_EXPIRED;
    if (++clock->drops_in_a_row == rule->stall_drops) {
        clock->drops_in_a_row = 0;
        clock->stalled_until_ps = shard->now_ps + STALL_LIFETIMES * rule->head_ps;
    }
    return WEFT_DROP_HEAD_OF_QUEUE;
}

uint32_t weft_queue_lifetime_take_overdue(WeftShard *shard, uint32_t port, WeftDropCause *cause)
{
    WeftOutput *output = weft_output(shard, port);
    WeftTime next_ps = WEFT_NEVER;
    for (WeftGrant place = { .queue = output->first_queue }; place.queue;
         place.previous = place.queue, place.queue = weft_packet(shard, place.queue)->next_queue) {
        const WeftPacket *head = weft_queue_head(shard, place.queue);
        WeftTime due_ps = deadline_ps(shard, port, head);
        if (due_ps <= shard->now_ps) {
            *cause = note_drop(shard, port, head);
            return weft_output_dequeue(shard, output, place);
        }
        next_ps = MIN(next_ps, due_ps);
    }
    set_timer(shard, port, next_ps);
    return WEFT_NO_ITEM;
}
