#include "machines/infiniband/link/arbiter.h"

#include "machines/infiniband/header.h"

enum {
    HIGH_LIMIT_UNIT_BYTES = 4096,
};

/* The table must name one of the VLs. */
static WeftRdmaTurn next_turn(const WeftIbWeights *table, WeftRdmaTurn turn, uint32_t vls)
{
    while (!(vls >> table->entries[turn.entry].vl & 1) ||
           turn.used_blocks >= table->entries[turn.entry].weight_blocks)
        turn = (WeftRdmaTurn){ .entry = turn.entry + 1 < table->count ? turn.entry + 1 : 0 };
    return turn;
}

static bool is_low_due(const WeftIbArbitration *tables, const WeftIbArbiter *arbiter)
{
    return tables->high_limit != WEFT_IB_NO_HIGH_LIMIT &&
           arbiter->high_bytes > tables->high_limit * HIGH_LIMIT_UNIT_BYTES;
}

static bool serves_low(const WeftIbArbitration *tables, const WeftIbArbiter *arbiter, uint32_t vls)
{
    return vls & tables->low.vls && (!(vls & tables->high.vls) || is_low_due(tables, arbiter));
}

uint32_t weft_ib_arbiter_choose(const WeftIbArbitration *tables, const WeftIbArbiter *arbiter,
                                uint32_t ready_vls)
{
    if (serves_low(tables, arbiter, ready_vls))
        return tables->low.entries[next_turn(&tables->low, arbiter->low, ready_vls).entry].vl;
    if (ready_vls & tables->high.vls)
        return tables->high.entries[next_turn(&tables->high, arbiter->high, ready_vls).entry].vl;
    return (uint32_t)g_bit_nth_lsf(ready_vls, -1);
}

/* A packet may start while any weight is left. */
static void use_turn(const WeftIbWeights *table, WeftRdmaTurn *turn, uint32_t vl, uint32_t bytes)
{
    uint32_t blocks = (bytes + WEFT_IB_CREDIT_BLOCK_BYTES - 1) / WEFT_IB_CREDIT_BLOCK_BYTES;
    *turn = next_turn(table, *turn, 1u << vl);
    turn->used_blocks = (uint8_t)MIN(turn->used_blocks + blocks, UINT8_MAX);
}

void weft_ib_arbiter_charge(const WeftIbArbitration *tables, WeftIbArbiter *arbiter, uint32_t vl,
                            uint32_t bytes)
{
    if (serves_low(tables, arbiter, 1u << vl)) {
        use_turn(&tables->low, &arbiter->low, vl, bytes);
        arbiter->high_bytes = 0;
    } else if (tables->high.vls >> vl & 1) {
        use_turn(&tables->high, &arbiter->high, vl, bytes);
        arbiter->high_bytes = bytes + (is_low_due(tables, arbiter) ? 0 : arbiter->high_bytes);
    }
}
