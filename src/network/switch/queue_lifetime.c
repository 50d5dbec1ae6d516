#include "network/switch/queue_lifetime.h"

#include "network/switch/output_queue.h"

enum {
    STALL_LIFETIMES = 8,
};

struct WeftLaneStall {
    WeftTime stalled_until_ps;
    uint32_t drops_in_a_row;
};

unsigned weft_start_queue_lifetimes(WeftZone *zone)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    if (!parameters->to_switch.head_ps && !parameters->to_host.head_ps && !parameters->stay_ps)
        return 0;
    size_t count = (size_t)zone->fabric->port_count * parameters->lane_count;
    zone->moved_ps = g_new0(WeftTime, count);
    zone->lane_stalls = g_new0(WeftLaneStall, count);
    return WEFT_NEEDS_DEPARTURES;
}

static WeftLaneStall *stall_of(const WeftZone *zone, uint32_t port, uint32_t lane)
{
    return &zone->lane_stalls[(size_t)port * zone->parameters.lane_count + lane];
}

static const WeftHeadLifetime *rule_of(const WeftZone *zone, uint32_t port)
{
    return weft_output(zone, port)->flags & WEFT_PORT_TO_HOST ? &zone->parameters.to_host
                                                              : &zone->parameters.to_switch;
}

static WeftTime after(WeftTime start_ps, WeftTime limit_ps)
{
    return limit_ps ? start_ps + limit_ps : WEFT_NEVER;
}

bool weft_lane_is_stalled(const WeftZone *zone, uint32_t port, uint32_t lane)
{
    return weft_output(zone, port)->flags & WEFT_PORT_HAS_DROPPED &&
           zone->now_ps < stall_of(zone, port, lane)->stalled_until_ps;
}

static void set_timer(WeftZone *zone, uint32_t port, WeftTime due_ps)
{
    WeftOutput *output = weft_output(zone, port);
    output->flags &= (uint8_t)~WEFT_PORT_TIMER_POSTED;
    if (due_ps == WEFT_NEVER)
        return;
    output->flags |= WEFT_PORT_TIMER_POSTED;
    weft_post_own(zone, due_ps, WEFT_EVENT_QUEUE_TIMER, port, 0);
}

void weft_queue_lifetime_watch(WeftZone *zone, uint32_t port)
{
    set_timer(zone, port,
              MIN(after(zone->now_ps, rule_of(zone, port)->head_ps),
                  after(zone->now_ps, zone->parameters.stay_ps)));
}

void weft_lane_clear_stall(WeftZone *zone, uint32_t port, uint32_t lane)
{
    *stall_of(zone, port, lane) = (WeftLaneStall){ 0 };
}

static WeftTime head_deadline_ps(const WeftZone *zone, uint32_t port, const WeftPacket *head)
{
    return after(MAX(head->arrived_ps, *weft_lane_moved_ps(zone, port, head->out_lane)),
                 rule_of(zone, port)->head_ps);
}

static WeftTime deadline_ps(const WeftZone *zone, uint32_t port, const WeftPacket *head)
{
    if (weft_lane_is_stalled(zone, port, head->out_lane))
        return zone->now_ps;
    return MIN(head_deadline_ps(zone, port, head),
               after(head->arrived_ps, zone->parameters.stay_ps));
}

static WeftDropCause note_drop(WeftZone *zone, uint32_t port, const WeftPacket *head)
{
    if (weft_lane_is_stalled(zone, port, head->out_lane))
        return WEFT_DROP_LANE_STALLED;
    WeftLaneStall *stall = stall_of(zone, port, head->out_lane);
    const WeftHeadLifetime *rule = rule_of(zone, port);
    bool was_stuck = head_deadline_ps(zone, port, head) <= zone->now_ps;
    *weft_lane_moved_ps(zone, port, head->out_lane) = zone->now_ps;
    weft_output(zone, port)->flags |= WEFT_PORT_HAS_DROPPED;
    if (!was_stuck)
        return WEFT_DROP_EXPIRED;
    if (++stall->drops_in_a_row == rule->stall_drops) {
        stall->drops_in_a_row = 0;
        stall->stalled_until_ps = zone->now_ps + STALL_LIFETIMES * rule->head_ps;
    }
    return WEFT_DROP_HEAD_OF_QUEUE;
}

uint32_t weft_queue_lifetime_take_overdue(WeftZone *zone, uint32_t port, WeftDropCause *cause)
{
    WeftOutput *output = weft_output(zone, port);
    WeftTime next_ps = WEFT_NEVER;
    for (WeftGrant place = { .queue = output->first_queue }; place.queue;
         place.previous = place.queue, place.queue = weft_packet(zone, place.queue)->next_queue) {
        const WeftPacket *head = weft_queue_head(zone, place.queue);
        WeftTime due_ps = deadline_ps(zone, port, head);
        if (due_ps <= zone->now_ps) {
            *cause = note_drop(zone, port, head);
            return weft_output_dequeue(zone, output, place);
        }
        next_ps = MIN(next_ps, due_ps);
    }
    set_timer(zone, port, next_ps);
    return WEFT_NO_ITEM;
}
