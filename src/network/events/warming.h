/* Brings what a batch of events will need into the cache, where packets are long and hosts have
 * much state. Each pass follows one more pointer for all of the events, so their misses overlap. */
#pragma once

#include "network/state.h"

enum {
    WEFT_WARMED_EVENTS = 32,
};

/* The packets that arrive must have been through weft_route_ahead. */
void weft_warm_events(const WeftZone *zone, const WeftEvent *events, uint32_t count);
