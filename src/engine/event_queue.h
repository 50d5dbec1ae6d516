/* One partition's future events: a timing wheel for the near ones and a heap for the rest.
 *
 * Events come out a slot at a time. A slot is no longer than the delay between nodes, so within it
 * only each node's own events need to be in order, and that is all the sorting that is done. */
#pragma once

#include "base/pool.h"
#include "base/units.h"

enum {
    WEFT_SUBJECT_BITS = 28,
    WEFT_CHUNK_EVENTS = 31,
};

/* A node sees its events in order of time, kind, subject and data. */
typedef struct {
    uint64_t key; /* the time's low 32 bits, 4 bits of kind, and the subject */
    uint32_t node;
    uint32_t data;
} WeftEvent;

typedef struct {
    WeftTime time_ps;
    WeftEvent event;
} WeftTimedEvent;

typedef struct {
    uint32_t next;
    uint32_t padding[3];
    WeftEvent events[WEFT_CHUNK_EVENTS];
} WeftChunk;

/* Every chunk but the last is full. */
typedef struct {
    uint32_t first, last;
    uint32_t room; /* in the last */
} WeftSlot;

typedef struct {
    WeftEvent *due; /* the events being handled; those before `cursor` are done */
    uint32_t cursor, due_count, due_capacity;
    uint32_t serial; /* of due[0], among all events so far */
    WeftTime due_end_ps;
    WeftTime epoch_ps; /* the high bits of their times */
    uint32_t *earlier; /* for each, the place of its node's previous one */
    uint32_t *latest;  /* for each node, the serial of its last one */
    size_t swaps;
    WeftEvent *spare; /* as large as `due`, once a slot has been crowded */

    WeftSlot *slots;
    uint64_t *occupied; /* a bit for each slot */
    WeftPool chunks;
    unsigned slot_shift;
    uint64_t slot_mask;
    uint64_t first_slot; /* the wheel covers one turn from here */

    GArray *far; /* a binary heap of WeftTimedEvent */
    uint64_t handled;
} WeftEventQueue;

/* slot_ps is a power of two up to 2^30; slot_count one of at least 64. `latest` has an item for
 * each node, and queues that have no node in common may share it. */
void weft_event_queue_init(WeftEventQueue *queue, WeftTime slot_ps, uint32_t slot_count,
                           uint32_t *latest);
void weft_event_queue_clear(WeftEventQueue *queue);

/* Makes the next slot's events before until_ps due. Returns false if there are none left. */
bool weft_event_queue_advance(WeftEventQueue *queue, WeftTime until_ps);

/* No event is earlier than this. WEFT_NEVER if the queue is empty. */
WeftTime weft_event_queue_earliest_ps(const WeftEventQueue *queue);

uint64_t weft_event_queue_count(const WeftEventQueue *queue, unsigned kind);

/* The slow paths of weft_event_queue_post. */
void weft_event_queue_post_due(WeftEventQueue *queue, WeftEvent event);
void weft_event_queue_post_far(WeftEventQueue *queue, WeftTime time_ps, WeftEvent event);
void weft_event_queue_extend(WeftEventQueue *queue, uint64_t place);

static inline WeftEvent weft_event(WeftTime time_ps, unsigned kind, uint32_t node, uint32_t subject,
                                   uint32_t data)
{
    return (WeftEvent){ (uint64_t)time_ps << 32 | kind << WEFT_SUBJECT_BITS | subject, node, data };
}

static inline unsigned weft_event_kind(WeftEvent event)
{
    return (uint32_t)event.key >> WEFT_SUBJECT_BITS;
}

static inline uint32_t weft_event_subject(WeftEvent event)
{
    return (uint32_t)event.key & ((1u << WEFT_SUBJECT_BITS) - 1);
}

/* Of an event that is due. */
static inline WeftTime weft_event_time_ps(const WeftEventQueue *queue, WeftEvent event)
{
    return queue->epoch_ps | (WeftTime)(event.key >> 32);
}

static inline void weft_event_queue_post(WeftEventQueue *queue, WeftTime time_ps, WeftEvent event)
{
    uint64_t number = (uint64_t)time_ps >> queue->slot_shift;
    if (G_UNLIKELY(time_ps < queue->due_end_ps)) {
        weft_event_queue_post_due(queue, event);
    } else if (G_UNLIKELY(number - queue->first_slot > queue->slot_mask)) {
        weft_event_queue_post_far(queue, time_ps, event);
    } else {
        WeftSlot *slot = &queue->slots[number & queue->slot_mask];
        if (G_UNLIKELY(slot->room == 0))
            weft_event_queue_extend(queue, number & queue->slot_mask);
        WeftChunk *chunk = (WeftChunk *)(void *)queue->chunks.items + slot->last;
        chunk->events[WEFT_CHUNK_EVENTS - slot->room--] = event;
    }
}
