#include "transport/window/receipts.h"

/* A sender that has sent some number has done with all that lie a window or more before it. So one
 * window of bits is enough, kept as a ring. */
typedef struct {
    uint64_t highest;
    uint64_t seen[];
} Receipt;

GHashTable *weft_receipts_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void slide_to(Receipt *receipt, uint64_t ring_bits, uint64_t sequence)
{
    uint64_t first = MAX(receipt->highest + 1, sequence + 1 - MIN(sequence + 1, ring_bits));
    for (uint64_t number = first, run; number <= sequence; number += run) {
        run = MIN(64 - number % 64, sequence + 1 - number);
        receipt->seen[number % ring_bits / 64] &= ~(UINT64_MAX >> (64 - run) << number % 64);
    }
    receipt->highest = sequence;
}

bool weft_receipts_add(GHashTable *receipts, void *pair, uint32_t window_packets, uint64_t sequence)
{
    uint64_t ring_bits = (window_packets + UINT64_C(63)) / 64 * 64;
    Receipt *receipt = g_hash_table_lookup(receipts, pair);
    if (!receipt) {
        receipt = g_malloc0(sizeof *receipt + ring_bits / 8);
        g_hash_table_insert(receipts, pair, receipt);
    }
    if (sequence + window_packets <= receipt->highest)
        return false;
    if (sequence > receipt->highest)
        slide_to(receipt, ring_bits, sequence);
    uint64_t *word = &receipt->seen[sequence % ring_bits / 64], bit = UINT64_C(1) << sequence % 64;
    bool is_new = !(*word & bit);
    *word |= bit;
    return is_new;
}
