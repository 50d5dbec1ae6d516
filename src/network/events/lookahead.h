/* Brings into the cache what some events will reach by pointers: the packets in outputs' queues,
 * and the hosts' state. Each pass follows one more pointer for all of the events, so that their
 * misses overlap. Nothing here changes a result. */
#pragma once

#include "network/state.h"

enum {
    WEFT_CACHED_PACKET_BYTES = 1 << 20,
};

static inline size_t weft_family_count(const WeftZone *zone, WeftEventKind kind)
{
    const uint32_t *bounds = &zone->partition->queue.bounds[kind / WEFT_FAMILY_KINDS];
    return bounds[1] - bounds[0];
}

/* Whether the batch meets queues, of more packets than the cache holds. An output's falling free is
 * an event only if a packet waits for it. */
static inline bool weft_queues_are_cold(const WeftZone *zone)
{
    return (size_t)zone->partition->cargo.used << zone->packet_shift > WEFT_CACHED_PACKET_BYTES &&
           8 * weft_family_count(zone, WEFT_EVENT_OUTPUT_FREE) >
               weft_family_count(zone, WEFT_EVENT_ARRIVAL);
}

/* Each looks at the first WEFT_LOOKAHEAD_EVENTS of `count`. Packets that arrive must have been
 * through weft_route_ahead. */
void weft_look_ahead_at_queues(const WeftZone *zone, const WeftEvent *events, size_t count);
/* Needs WeftEndpoints.foresee_visits. */
void weft_look_ahead_at_hosts(const WeftZone *zone, const WeftEvent *events, size_t count);
