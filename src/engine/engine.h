/* A conservative parallel event engine. No node can affect another sooner than the lookahead, so
 * partitions run side by side through a window that long, and then exchange what they sent. */
#pragma once

#include "base/memory.h"
#include "engine/event_queue.h"
#include "engine/world.h"

enum {
    WEFT_MAX_PARTITIONS = 256, /* in one rank */
    WEFT_MAX_WORLD_PARTITIONS = 1 << 16,
};

/* Events, and their cargo by value, on the way from one partition to another. */
typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) char *bytes;
    size_t used, capacity;
} WeftMailbox;

typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) WeftEventQueue queue;
    WeftPool cargo; /* what events carry; an index means nothing in another partition */
    uint32_t index;
    const uint16_t *owners;            /* each node's partition; NULL if there is only one */
    uint32_t first_index, local_count; /* the partitions of this rank */
    WeftMailbox *outboxes;             /* of this window: for each of those, then for each rank */
    WeftTime first_sent_ps;            /* the earliest event in them */
} WeftPartition;

typedef struct {
    uint32_t node_count;
    uint32_t partition_count; /* of all ranks, which each hold an equal run of them */
    const WeftWorld *world;
    /* For each other rank, whether it and this one often have events for each other. Both must
     * think the same. It must outlive the engine, and affects only the speed. */
    const bool *is_neighbour;
    const uint16_t *owners; /* must outlive the engine; unused with one partition */
    WeftTime lookahead_ps;
    size_t cargo_bytes;
    /* Handles the batch of the partition's queue, and then all that is left in its lineup. */
    void (*handle)(void *context, WeftPartition *partition);
    void *context;
    /* These two affect only the speed: the usual time between events at a busy node, and how far
     * ahead most events are posted. */
    WeftTime event_gap_ps, horizon_ps;
} WeftEngineSetup;

typedef struct WeftEngine WeftEngine;

WeftEngine *weft_engine_new(const WeftEngineSetup *setup);
void weft_engine_free(WeftEngine *engine);

/* NULL if another rank holds it. */
WeftPartition *weft_engine_partition(const WeftEngine *engine, uint32_t index);

/* This and the three after it are collective: see engine/world.h.
 * Handles every event before until_ps. Where a run pauses does not change what happens in it. */
void weft_engine_run(WeftEngine *engine, WeftTime until_ps);

/* No event is earlier than this. WEFT_NEVER if none is left. */
WeftTime weft_engine_earliest_ps(const WeftEngine *engine);
uint64_t weft_engine_events_handled(const WeftEngine *engine);
uint64_t weft_engine_events_pending(const WeftEngine *engine, unsigned kind);

/* The slow path of the two functions below. */
void weft_partition_mail(WeftPartition *partition, WeftTime time_ps, WeftEvent event,
                         bool has_cargo);

static inline bool weft_partition_owns(const WeftPartition *partition, uint32_t node)
{
    return !partition->owners || partition->owners[node] == partition->index;
}

/* To another node, at least the lookahead from now. A node posts its own events to the queue. */
static inline void weft_partition_send(WeftPartition *partition, WeftTime time_ps, WeftEvent event)
{
    if (weft_partition_owns(partition, event.node))
        weft_event_queue_post_later(&partition->queue, time_ps, event);
    else
        weft_partition_mail(partition, time_ps, event, false);
}

/* The same for an event whose data is an index into the cargo pool, which the sender gives up. An
 * index must not decide the order of events, so these must differ in time, kind or subject. */
static inline void weft_partition_send_cargo(WeftPartition *partition, WeftTime time_ps,
                                             WeftEvent event)
{
    if (weft_partition_owns(partition, event.node))
        weft_event_queue_post_later(&partition->queue, time_ps, event);
    else
        weft_partition_mail(partition, time_ps, event, true);
}
