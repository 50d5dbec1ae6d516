/* Items of one size that, unlike a pool's, never move. Each starts a cache line, and the last one
 * given back is the next one taken. */
#pragma once

#include <glib.h>

typedef struct {
    void *first_free;
    size_t item_bytes;
    GSList *slabs;
} WeftStock;

WeftStock weft_stock_of(size_t item_bytes);
/* Frees the items that are still out too. */
void weft_stock_clear(WeftStock *stock);
void weft_stock_refill(WeftStock *stock);

static inline void *weft_stock_take(WeftStock *stock)
{
    if (G_UNLIKELY(!stock->first_free))
        weft_stock_refill(stock);
    void *item = stock->first_free;
    __builtin_memcpy((void *)&stock->first_free, item, sizeof item);
    return item;
}

static inline void weft_stock_give_back(WeftStock *stock, void *item)
{
    __builtin_memcpy(item, (void *)&stock->first_free, sizeof item);
    stock->first_free = item;
}
