/* How long a packet may wait for an output of a switch. A lane whose packets are dropped several
 * times in a row stalls: for a while it drops all that comes. Each acts at zone->device. */
#pragma once

#include "network/state.h"

WeftFeature weft_start_queue_lifetimes;

bool weft_lane_is_stalled(const WeftZone *zone, uint32_t port, uint32_t lane);

/* A packet has joined the output's queues, or one has been sent. */
void weft_queue_lifetime_watch(WeftZone *zone, uint32_t port);
void weft_queue_lifetime_renew(WeftZone *zone, uint32_t port, uint32_t lane);

/* At a WEFT_EVENT_QUEUE_TIMER: dequeues a packet that must be dropped. Call it until it returns
 * WEFT_NO_ITEM, which sets the timer again. */
uint32_t weft_queue_lifetime_take_overdue(WeftZone *zone, uint32_t port, WeftDropCause *cause);
