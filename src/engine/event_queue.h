/* One partition's future events: a timing wheel for the near ones and a heap for the rest.
 *
 * Events come out in batches: a slot, or some nodes' share of a crowded one. A slot is no longer
 * than the delay between nodes, so the nodes of a batch cannot affect one another. */
#pragma once

#include "base/pool.h"
#include "engine/lineup.h"

enum {
    WEFT_CHUNK_PLACES = 32, /* the first holds the link */
    WEFT_READ_AHEAD = 16,
};

typedef struct {
    WeftTime time_ps;
    WeftEvent event;
} WeftTimedEvent;

typedef struct {
    uint32_t next;
    uint32_t padding[3];
    WeftEvent events[WEFT_CHUNK_PLACES - 1];
} WeftChunk;

/* A slot's events of one family. Every chunk but the last is full. */
typedef struct {
    uint32_t first;
    uint32_t end; /* past its last event, counting events through the whole pool */
} WeftChain;

typedef struct {
    WeftChain *chains;
    WeftPool chunks;
    unsigned slot_shift;
    uint64_t slot_mask;
    uint64_t first_slot; /* the wheel covers one turn from here */
    WeftTime due_end_ps;
    WeftTime epoch_ps;  /* the high bits of the times that are due */
    uint64_t *occupied; /* a bit for each chain */
    GArray *far;        /* a binary heap of WeftTimedEvent */

    WeftEvent *due; /* WEFT_READ_AHEAD past any event lies another, perhaps stale, to prefetch by */
    uint32_t due_capacity;
    /* Where each family of the batch starts in `due`, in no order, and then where the last ends. */
    const uint32_t *bounds;
    WeftLineup lineup;
    uint32_t node_count;
    uint32_t *slot_bounds, batches_left; /* of all the batches of the slot */
    uint64_t handled;
} WeftEventQueue;

/* slot_ps is a power of two up to 2^30; slot_count one of at least 64. */
void weft_event_queue_init(WeftEventQueue *queue, WeftTime slot_ps, uint32_t slot_count,
                           uint32_t node_count);
void weft_event_queue_clear(WeftEventQueue *queue);

/* Takes the next batch of events before until_ps, and empties the lineup. False if none is left. */
bool weft_event_queue_advance(WeftEventQueue *queue, WeftTime until_ps);

/* No event is earlier than this. WEFT_NEVER if the queue is empty. */
WeftTime weft_event_queue_earliest_ps(const WeftEventQueue *queue);

/* Every event of one kind, in no order. */
void weft_event_queue_visit(const WeftEventQueue *queue, unsigned kind,
                            void (*visit)(void *context, WeftEvent event), void *context);

/* The slow paths of weft_event_queue_post. */
void weft_event_queue_post_far(WeftEventQueue *queue, WeftTime time_ps, WeftEvent event);
void weft_event_queue_extend(WeftEventQueue *queue, uint64_t place, WeftEvent event);

/* Of an event that is due. */
static inline WeftTime weft_event_time_ps(const WeftEventQueue *queue, WeftEvent event)
{
    return queue->epoch_ps | (WeftTime)(event.key >> (64 - WEFT_EVENT_TIME_BITS));
}

static inline uint32_t weft_batch_count(const WeftEventQueue *queue)
{
    return queue->bounds[WEFT_FAMILY_COUNT] - queue->bounds[0];
}

/* Adds the whole batch to the lineup, with a strand for each node. */
static inline void weft_event_queue_line_up(WeftEventQueue *queue)
{
    WeftLineup lineup = queue->lineup;
    const WeftEvent *end = queue->due + queue->bounds[WEFT_FAMILY_COUNT];
    for (const WeftEvent *event = queue->due + queue->bounds[0]; event < end; event++)
        weft_lineup_add(&lineup, *event, event->node);
    queue->lineup.count = lineup.count;
    queue->lineup.clash_count = lineup.clash_count;
}

static inline void weft_event_queue_append(WeftEventQueue *queue, uint64_t slot, WeftEvent event)
{
    uint64_t place =
        (slot & queue->slot_mask) * WEFT_FAMILY_COUNT + weft_event_kind(event) / WEFT_FAMILY_KINDS;
    WeftChain *chain = &queue->chains[place];
    if (G_UNLIKELY(chain->end % WEFT_CHUNK_PLACES == 0)) {
        weft_event_queue_extend(queue, place, event);
        return;
    }
    WeftEvent *room = (WeftEvent *)(void *)queue->chunks.items + chain->end++;
    *room = event;
    /* Stores retire in order, so one that misses the cache holds up all the others. */
    __builtin_prefetch(room + 4, 1);
}

/* For a time that lies beyond the batch. */
static inline void weft_event_queue_post_later(WeftEventQueue *queue, WeftTime time_ps,
                                               WeftEvent event)
{
    uint64_t slot = (uint64_t)time_ps >> queue->slot_shift;
    if (G_UNLIKELY(slot - queue->first_slot > queue->slot_mask))
        weft_event_queue_post_far(queue, time_ps, event);
    else
        weft_event_queue_append(queue, slot, event);
}

static inline void weft_event_queue_post(WeftEventQueue *queue, WeftTime time_ps, WeftEvent event)
{
    if (G_LIKELY(time_ps >= queue->due_end_ps)) {
        weft_event_queue_post_later(queue, time_ps, event);
    } else {
        queue->handled++;
        weft_lineup_insert(&queue->lineup, event);
    }
}
