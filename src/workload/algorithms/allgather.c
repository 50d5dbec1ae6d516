/* Allgather, and reduce-scatter, which is an allgather run backwards. The short forms follow Bruck,
 * Ho, Kipnis, Upfal and Weathersby, "Efficient algorithms for all-to-all communications in
 * multiport message-passing systems" (1997). */
#include "workload/algorithms/blocks.h"

/* A rank passes on the block that it has just got. To reduce, each block starts one rank further
 * on, and so ends at its owner. */
static bool go_round(const WeftCollective *collective, uint32_t rank, uint64_t index, bool reduces,
                     WeftStep *step)
{
    uint64_t count = collective->rank_count, turn = index / 2;
    if (turn >= count - 1)
        return false;
    *step = weft_blocks_step(collective, index % 2, rank + 1, turn,
                             rank + count - turn - index % 2 - reduces, 1);
    step->reduces = reduces;
    return true;
}

bool weft_ring_allgather(const WeftCollective *collective, uint32_t rank, uint64_t index,
                         WeftStep *step)
{
    return go_round(collective, rank, index, false, step);
}

static bool ring_reduce_scatter(const WeftCollective *collective, uint32_t rank, uint64_t index,
                                WeftStep *step)
{
    return go_round(collective, rank, index, true, step);
}

/* A rank sends every block but the one that lies `kept` places on. */
static void add_round(const WeftCollective *collective, uint32_t kept, WeftPhase *phase)
{
    uint32_t count = collective->rank_count;
    uint64_t whole_bytes = weft_block_offset(collective, count);
    for (uint32_t rank = 0; rank < count; rank++) {
        uint64_t kept_bytes = weft_blocks_step(collective, false, 0, 0, rank + kept, 1).bytes;
        weft_phase_add_pair(phase, collective, rank, (rank + 1) % count, whole_bytes - kept_bytes,
                            MIN(whole_bytes, count) - (kept_bytes > 0));
    }
    weft_pace_as_ring(phase, count - 1);
}

static bool ring_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index == 0)
        add_round(collective, collective->kind != WEFT_REDUCE_SCATTER, phase);
    return index == 0;
}

/* A rank holds a run of blocks from its own on, and doubles it with that of the rank at its end. */
static bool bruck_allgather(const WeftCollective *collective, uint32_t rank, uint64_t index,
                            WeftStep *step)
{
    uint32_t count = collective->rank_count;
    if (index / 2 >= weft_doublings(count))
        return false;
    uint32_t held = 1u << index / 2;
    *step = weft_blocks_step(collective, index % 2, rank + count - held, index / 2,
                             index % 2 ? rank + held : rank, MIN(held, count - held));
    return true;
}

bool weft_bruck_reduce_scatter(const WeftCollective *collective, uint32_t rank, uint64_t index,
                               WeftStep *step)
{
    uint32_t count = collective->rank_count, stages = weft_doublings(count);
    if (index / 2 >= stages)
        return false;
    uint32_t kept = 1u << (stages - 1 - index / 2);
    *step = weft_blocks_step(collective, index % 2, rank + kept, index / 2,
                             index % 2 ? rank : rank + kept, MIN(kept, count - kept));
    step->reduces = true;
    return true;
}

const WeftAlgorithm weft_allgather_ring = { "ring", WEFT_ALLGATHER, weft_ring_allgather,
                                            .phase = ring_phase };
const WeftAlgorithm weft_allgather_bruck = { "bruck", WEFT_ALLGATHER, .step = bruck_allgather,
                                             .phase = weft_phase_of_step,
                                             .suits_phases = weft_has_many_ranks };
const WeftAlgorithm weft_reduce_scatter_ring = { "ring", WEFT_REDUCE_SCATTER, ring_reduce_scatter,
                                                 .phase = ring_phase };
const WeftAlgorithm weft_reduce_scatter_bruck = { "bruck", WEFT_REDUCE_SCATTER,
                                                  .step = weft_bruck_reduce_scatter,
                                                  .phase = weft_phase_of_step,
                                                  .suits_phases = weft_has_many_ranks };
