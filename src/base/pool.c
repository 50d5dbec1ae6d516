#include "base/pool.h"

#include "base/memory.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 64,
};

void weft_pool_init(WeftPool *pool, size_t item_bytes)
{
    *pool = (WeftPool){
        .items = weft_array_new(FIRST_CAPACITY, item_bytes),
        .item_bytes = item_bytes,
        .used = 1,
        .capacity = FIRST_CAPACITY,
    };
}

void weft_pool_clear(WeftPool *pool)
{
    g_aligned_free(pool->items);
}

void weft_pool_grow(WeftPool *pool)
{
    pool->capacity += pool->capacity / 2;
    char *items = weft_array_reserve(pool->capacity, pool->item_bytes);
    memcpy(items, pool->items, pool->used * pool->item_bytes);
    g_aligned_free(pool->items);
    pool->items = items;
}
