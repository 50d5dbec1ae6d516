/* How long a packet may wait for an output of a switch. A lane whose packets are dropped several
 * times in a row stalls: for a while it drops all that comes. Each acts at zone->device. */
#pragma once

#include "network/state.h"

WeftFeature weft_start_queue_lifetimes;

/* When a packet last left the lane's queues, sent or dropped. */
static inline WeftTime *weft_lane_moved_ps(const WeftZone *zone, uint32_t port, uint32_t lane)
{
    return &zone->moved_ps[(size_t)port * zone->parameters.lane_count + lane];
}

void weft_lane_clear_stall(WeftZone *zone, uint32_t port, uint32_t lane);

bool weft_lane_is_stalled(const WeftZone *zone, uint32_t port, uint32_t lane);

/* A packet has joined the queues of an output whose timer is not set. */
void weft_queue_lifetime_watch(WeftZone *zone, uint32_t port);

/* One has been sent from them. */
static inline void weft_queue_lifetime_renew(WeftZone *zone, uint32_t port, uint32_t lane)
{
    *weft_lane_moved_ps(zone, port, lane) = zone->now_ps;
    if (G_UNLIKELY(weft_output(zone, port)->flags & WEFT_PORT_HAS_DROPPED))
        weft_lane_clear_stall(zone, port, lane);
}

/* At a WEFT_EVENT_QUEUE_TIMER: dequeues a packet that must be dropped. Call it until it returns
 * WEFT_NO_ITEM, which sets the timer again. */
uint32_t weft_queue_lifetime_take_overdue(WeftZone *zone, uint32_t port, WeftDropCause *cause);
