/* The order in which a batch of events is handled.
 *
 * The model gives each event a strand, such as its node: events on different strands must not
 * affect one another. Only those of one strand are sorted. The rest stay as the model listed them,
 * so it can put like with like, and have its branches predicted. */
#pragma once

#include "engine/event.h"

enum {
    WEFT_HASHES_AN_EVENT = 8,
};

typedef struct {
    WeftEvent *events; /* those before `cursor` are done */
    uint32_t *strands; /* of each, hashed: strands that collide are only sorted together */
    uint32_t *earlier; /* for each, the place of its strand's previous one, if it has one */
    uint32_t *latest;  /* for each hash, the place of its last event; may be stale */
    uint32_t *clashes; /* the places of those that are not the first of their strands */
    uint32_t cursor, count, clash_count;
    uint32_t capacity, hash_mask;
    uint32_t strand; /* of the event being handled */
} WeftLineup;

void weft_lineup_clear(WeftLineup *lineup);

/* The slow paths of the two functions below. */
void weft_lineup_grow(WeftLineup *lineup, uint32_t count);
void weft_lineup_sort_clashes(WeftLineup *lineup);

/* Empties it, and makes room for so many events. */
static inline void weft_lineup_begin(WeftLineup *lineup, uint32_t count)
{
    if (G_UNLIKELY(count >= lineup->capacity))
        weft_lineup_grow(lineup, count);
    lineup->cursor = lineup->count = lineup->clash_count = 0;
    lineup->hash_mask = ((uint32_t)WEFT_HASHES_AN_EVENT << g_bit_storage(count | 7)) - 1u;
}

/* After the last event is added, and before the first is handled. */
static inline void weft_lineup_sort(WeftLineup *lineup)
{
    if (lineup->clash_count > 0)
        weft_lineup_sort_clashes(lineup);
}

/* As weft_lineup_add, once an event may have been inserted. */
void weft_lineup_append(WeftLineup *lineup, const WeftEvent *event, uint32_t strand);

/* An event that the one being handled has caused, on its own strand. */
void weft_lineup_insert(WeftLineup *lineup, WeftEvent event);

static inline bool weft_lineup_has_strand_at(const WeftLineup *lineup, uint32_t hash,
                                             uint32_t place, uint32_t end)
{
    return (place < end) & (lineup->strands[place] == hash);
}

/* One of the events that room was made for. In a loop, add to a local copy of the lineup, which can
 * stay in registers. */
static inline void weft_lineup_add(WeftLineup *lineup, WeftEvent event, uint32_t strand)
{
    uint32_t hash = strand & lineup->hash_mask;
    uint32_t place = lineup->count++, before = lineup->latest[hash];
    if (G_UNLIKELY(weft_lineup_has_strand_at(lineup, hash, before, place)))
        lineup->clashes[lineup->clash_count++] = place;
    lineup->events[place] = event;
    lineup->strands[place] = hash;
    lineup->earlier[place] = before;
    lineup->latest[hash] = place;
}

static inline WeftEvent weft_lineup_next(WeftLineup *lineup)
{
    lineup->strand = lineup->strands[lineup->cursor];
    return lineup->events[lineup->cursor++];
}
