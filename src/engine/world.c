#include "engine/world.h"

#include <string.h>

void weft_world_sum(const WeftWorld *world, void *integers, size_t bytes)
{
    if (world)
        world->reduce(integers, bytes / sizeof(uint64_t), WEFT_FOLD_SUM);
}

int64_t weft_world_minimum(const WeftWorld *world, int64_t value)
{
    if (world)
        world->reduce(&value, 1, WEFT_FOLD_MINIMUM);
    return value;
}

int64_t weft_world_maximum(const WeftWorld *world, int64_t value)
{
    if (world)
        world->reduce(&value, 1, WEFT_FOLD_MAXIMUM);
    return value;
}

void weft_world_gather(const WeftWorld *world, GArray *items)
{
    if (!world)
        return;
    g_autofree uint64_t *counts = g_new0(uint64_t, world->size);
    counts[world->rank] = items->len;
    weft_world_sum(world, counts, world->size * sizeof *counts);
    size_t before = 0, total = 0, item_bytes = g_array_get_element_size(items);
    for (uint32_t rank = 0; rank < world->size; rank++) {
        before += rank < world->rank ? counts[rank] : 0;
        total += counts[rank];
    }
    size_t words = total * item_bytes / sizeof(uint64_t) + 1;
    g_autofree char *all = g_malloc0_n(words, sizeof(uint64_t));
    if (items->len > 0)
        memcpy(all + before * item_bytes, items->data, items->len * item_bytes);
    weft_world_sum(world, all, words * sizeof(uint64_t));
    g_array_append_vals(g_array_set_size(items, 0), all, (guint)total);
}

void weft_world_merge(const WeftWorld *world, void *value, size_t bytes,
                      void (*merge)(void *into, const void *other))
{
    if (!world)
        return;
    g_autoptr(GArray) all = g_array_new(false, false, (guint)bytes);
    weft_world_gather(world, g_array_append_vals(all, value, 1));
    memcpy(value, all->data, bytes);
    for (uint32_t rank = 1; rank < world->size; rank++)
        merge(value, all->data + rank * bytes);
}

bool weft_world_agree(const WeftWorld *world, GError **error)
{
    if (!world)
        return !*error;
    int64_t first = weft_world_minimum(world, *error ? world->rank : world->size);
    if (first == world->size)
        return true;
    g_autoptr(GArray) message = g_array_new(true, false, 1);
    int64_t code = 0;
    if (*error && first == world->rank) {
        g_array_append_vals(message, (*error)->message, (guint)strlen((*error)->message));
        code = (*error)->domain == WEFT_ERROR ? (*error)->code : WEFT_ERROR_INPUT;
    }
    weft_world_gather(world, message);
    g_clear_error(error);
    g_set_error_literal(error, WEFT_ERROR, (int)weft_world_maximum(world, code), message->data);
    return false;
}
