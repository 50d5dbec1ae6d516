/* Numbered items in the order of their keys, which may change. Empty when zeroed. */
#pragma once

#include "base/units.h"

typedef struct {
    int64_t key;
    uint32_t item;
} WeftHeapEntry;

typedef struct {
    WeftHeapEntry *entries; /* from 1 */
    uint32_t *places;       /* of each item in `entries`, or 0 */
    uint32_t count, item_limit;
} WeftHeap;

void weft_heap_clear(WeftHeap *heap);

/* Adds or moves it. The key WEFT_NEVER takes it out. */
void weft_heap_set(WeftHeap *heap, uint32_t item, int64_t key);
/* Takes out the item with the least key. */
uint32_t weft_heap_pop(WeftHeap *heap);

static inline int64_t weft_heap_least(const WeftHeap *heap)
{
    return heap->count ? heap->entries[1].key : WEFT_NEVER;
}
