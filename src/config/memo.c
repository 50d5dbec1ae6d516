#include "config/memo.h"

typedef struct {
    void *value;
    GDestroyNotify destroy;
} Item;

struct WeftMemo {
    GMutex lock;
    GHashTable *items;
};

static void free_item(void *data)
{
    Item *item = data;
    item->destroy(item->value);
    g_free(item);
}

WeftMemo *weft_memo_new(void)
{
    WeftMemo *memo = g_atomic_rc_box_new0(WeftMemo);
    g_mutex_init(&memo->lock);
    memo->items = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_item);
    return memo;
}

WeftMemo *weft_memo_share(WeftMemo *memo)
{
    return g_atomic_rc_box_acquire(memo);
}

static void clear_memo(void *data)
{
    WeftMemo *memo = data;
    g_hash_table_unref(memo->items);
    g_mutex_clear(&memo->lock);
}

void weft_memo_release(WeftMemo *memo)
{
    g_atomic_rc_box_release_full(memo, clear_memo);
}

const void *weft_settings_recall(const WeftSettings *settings, const char *key, WeftMake *make,
                                 GDestroyNotify destroy, GError **error)
{
    WeftMemo *memo = weft_settings_memo(settings);
    g_mutex_lock(&memo->lock);
    const Item *known = g_hash_table_lookup(memo->items, key);
    Item item = known ? *known : (Item){ make(settings, error), destroy };
    if (!known && item.value)
        g_hash_table_insert(memo->items, g_strdup(key), g_memdup2(&item, sizeof item));
    g_mutex_unlock(&memo->lock);
    return item.value;
}
