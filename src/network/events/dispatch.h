/* Hands each of the engine's events to the part of the network that it is for. */
#pragma once

#include "network/state.h"

/* The engine's handler; its context is the WeftNetwork. */
void weft_network_dispatch(void *context, WeftPartition *partition);

static inline void weft_begin_event(WeftZone *zone, WeftEvent event)
{
    zone->now_ps = weft_event_time_ps(&zone->partition->queue, event);
    zone->device = event.node;
}

/* After that, for any event but an arrival. */
void weft_handle_event(WeftZone *zone, const WeftEvent *event);

/* GCC drops a call that only prefetches, unless it is inlined. */
static inline G_ALWAYS_INLINE void weft_prefetch_event(const WeftZone *zone, WeftEvent event)
{
    __builtin_prefetch(weft_output(zone, weft_event_subject(event)));
    bool has_packet = weft_event_kind(event) > WEFT_EVENT_SERVED;
    __builtin_prefetch(weft_packet(zone, has_packet ? event.data : 0));
    if (zone->endpoints.foresee && weft_event_kind(event) == WEFT_EVENT_HOST_READY)
        zone->endpoints.foresee(zone->endpoints.context, event.node - zone->fabric->switch_count);
}
