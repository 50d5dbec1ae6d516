#pragma once

#include <glib.h>
#include <stdint.h>

/* A key for a table of direct pointers. GLib hashes a pointer by its low half, so that half must
 * depend on both numbers. */
static inline void *weft_pair_key(uint32_t first, uint32_t second)
{
    return GSIZE_TO_POINTER((uint64_t)first << 32 | (second + first * 0x9e3779b9u));
}
