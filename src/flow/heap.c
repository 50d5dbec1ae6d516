#include "flow/heap.h"

#include <string.h>

void weft_heap_clear(WeftHeap *heap)
{
    g_free(heap->entries);
    g_free(heap->places);
}

static void make_room(WeftHeap *heap, uint32_t item)
{
    uint32_t limit = item + item / 2 + 64;
    heap->entries = g_renew(WeftHeapEntry, heap->entries, limit + 1);
    heap->places = g_renew(uint32_t, heap->places, limit);
    memset(heap->places + heap->item_limit, 0, (limit - heap->item_limit) * sizeof *heap->places);
    heap->item_limit = limit;
}

static void put(WeftHeap *heap, uint32_t place, WeftHeapEntry entry)
{
    heap->entries[place] = entry;
    heap->places[entry.item] = place;
}

/* Moves the gap at `place` to where the entry belongs. */
static void sift(WeftHeap *heap, uint32_t place, WeftHeapEntry entry)
{
    const WeftHeapEntry *entries = heap->entries;
    for (; place > 1 && entries[place / 2].key > entry.key; place /= 2)
        put(heap, place, entries[place / 2]);
    for (uint32_t child; (child = 2 * place) <= heap->count; place = child) {
        child += child < heap->count && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= entry.key)
            break;
        put(heap, place, entries[child]);
    }
    put(heap, place, entry);
}

static void take_out(WeftHeap *heap, uint32_t item)
{
    uint32_t place = heap->places[item];
    heap->places[item] = 0;
    WeftHeapEntry last = heap->entries[heap->count--];
    if (place <= heap->count)
        sift(heap, place, last);
}

void weft_heap_set(WeftHeap *heap, uint32_t item, int64_t key)
{
    if (item >= heap->item_limit)
        make_room(heap, item);
    uint32_t place = heap->places[item];
    if (key != WEFT_NEVER)
        sift(heap, place ? place : ++heap->count, (WeftHeapEntry){ key, item });
    else if (place)
        take_out(heap, item);
}

uint32_t weft_heap_pop(WeftHeap *heap)
{
    uint32_t item = heap->entries[1].item;
    take_out(heap, item);
    return item;
}
