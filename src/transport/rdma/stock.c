#include "transport/rdma/stock.h"

#include "base/memory.h"

enum {
    ITEMS_A_SLAB = 256,
};

WeftStock weft_stock_of(size_t item_bytes)
{
    return (WeftStock){ .item_bytes = item_bytes + -item_bytes % WEFT_CACHE_LINE_BYTES };
}

void weft_stock_clear(WeftStock *stock)
{
    g_slist_free_full(stock->slabs, g_aligned_free);
}

void weft_stock_refill(WeftStock *stock)
{
    char *slab = weft_array_reserve(ITEMS_A_SLAB, stock->item_bytes);
    stock->slabs = g_slist_prepend(stock->slabs, slab);
    for (size_t i = ITEMS_A_SLAB; i-- > 0;)
        weft_stock_give_back(stock, slab + i * stock->item_bytes);
}
