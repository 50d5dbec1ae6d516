/* Which packets of one sender a receiver has had, so that it knows a duplicate. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A table with an entry for each pair of hosts that has talked. */
GHashTable *weft_receipts_new(void);

/* Records a sequence number, and returns whether it is new. */
bool weft_receipts_add(GHashTable *receipts, void *pair, uint32_t window_packets,
                       uint64_t sequence);
