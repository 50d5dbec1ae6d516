/* Brings what a batch of events will need into the cache, where packets are long and hosts have
 * much state. Each pass follows one more pointer for all of the events, so their misses overlap. */
#pragma once

#include "network/state.h"

enum {
    WEFT_BATCH_EVENTS = 64,
};

/* It also routes the packets that arrive, so it needs weft_routes_ahead. */
void weft_warm_batch(WeftShard *shard, const WeftEvent *events, uint32_t count);
