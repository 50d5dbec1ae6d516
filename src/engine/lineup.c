#include "engine/lineup.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Sorting by insertion is quadratic when very many events share a strand. */
    MOST_SWAPS_AN_EVENT = 16,
};

typedef struct {
    WeftEvent event;
    uint32_t strand;
} StrandedEvent;

void weft_lineup_clear(WeftLineup *lineup)
{
    g_free(lineup->events);
    g_free(lineup->strands);
    g_free(lineup->earlier);
    g_free(lineup->latest);
    g_free(lineup->clashes);
}

static uint32_t *lengthen(uint32_t *items, size_t count, size_t new_count)
{
    items = g_renew(uint32_t, items, new_count);
    memset(items + count, 0, (new_count - count) * sizeof *items);
    return items;
}

void weft_lineup_grow(WeftLineup *lineup, uint32_t count)
{
    size_t old = lineup->capacity, capacity = lineup->capacity = 1u << g_bit_storage(count | 7);
    lineup->events = g_renew(WeftEvent, lineup->events, capacity);
    lineup->earlier = g_renew(uint32_t, lineup->earlier, capacity);
    lineup->clashes = g_renew(uint32_t, lineup->clashes, capacity);
    lineup->strands = lengthen(lineup->strands, old, capacity);
    lineup->latest =
        lengthen(lineup->latest, old * WEFT_HASHES_AN_EVENT, capacity * WEFT_HASHES_AN_EVENT);
}

static inline bool precedes(const WeftEvent *a, const WeftEvent *b)
{
    return a->key < b->key || (a->key == b->key && a->data < b->data);
}

/* Moves an event ahead of the later ones of its strand that are waiting. Returns how many. */
static inline size_t settle(const WeftLineup *lineup, uint32_t place)
{
    WeftEvent *events = lineup->events, event = events[place];
    uint32_t hash = lineup->strands[place];
    size_t swaps = 0;
    for (uint32_t before = lineup->earlier[place];
         weft_lineup_has_strand_at(lineup, hash, before, place) && before >= lineup->cursor &&
         precedes(&event, &events[before]);
         before = lineup->earlier[place], swaps++) {
        events[place] = events[before];
        place = before;
    }
    events[place] = event;
    return swaps;
}

static int compare_events(const void *a, const void *b)
{
    return precedes(b, a) - precedes(a, b);
}

static void sort_all(WeftLineup *lineup)
{
    uint32_t count = lineup->count;
    g_autofree StrandedEvent *sorted = g_new(StrandedEvent, count);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (StrandedEvent){ lineup->events[i], lineup->strands[i] };
    qsort(sorted, count, sizeof *sorted, compare_events);
    lineup->count = lineup->clash_count = 0;
    for (uint32_t i = 0; i < count; i++)
        weft_lineup_add(lineup, sorted[i].event, sorted[i].strand);
}

void weft_lineup_sort_clashes(WeftLineup *lineup)
{
    size_t swaps = 0, most_swaps = (size_t)MOST_SWAPS_AN_EVENT * lineup->count;
    for (uint32_t i = 0; i < lineup->clash_count && swaps <= most_swaps; i++)
        swaps += settle(lineup, lineup->clashes[i]);
    if (swaps > most_swaps)
        sort_all(lineup);
}

void weft_lineup_append(WeftLineup *lineup, const WeftEvent *event, uint32_t strand)
{
    if (lineup->count == lineup->capacity)
        weft_lineup_grow(lineup, lineup->count);
    weft_lineup_add(lineup, *event, strand);
}

void weft_lineup_insert(WeftLineup *lineup, WeftEvent event)
{
    weft_lineup_append(lineup, &event, lineup->strand);
    settle(lineup, lineup->count - 1);
}
