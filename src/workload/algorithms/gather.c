/* Gather, and scatter, which is a gather run backwards. A tag has only one sender, so that a rank
 * that runs rounds ahead never stands in for another. */
#include "workload/algorithms/blocks.h"

/* The last step of a gather is with the parent, and those before it with the children, from the
 * nearest. */
static void along_binomial_tree(const WeftCollective *collective, uint32_t rank, uint32_t stage,
                                bool gathers, WeftStep *step)
{
    uint32_t count = collective->rank_count, place = weft_place_from_root(collective, rank);
    uint32_t span = 1u << stage;
    if (stage < weft_doublings(count)) {
        if (place % (2 * span) == 0 && place + span < count)
            *step = weft_blocks_step(collective, gathers, rank + span, stage, rank + span,
                                     MIN(span, count - place - span));
    } else if (place > 0) {
        span = place & -place;
        *step = weft_blocks_step(collective, !gathers, rank + count - span, g_bit_storage(span) - 1,
                                 rank, MIN(span, count - place));
    }
}

bool weft_binomial_gather(const WeftCollective *collective, uint32_t rank, uint64_t index,
                          WeftStep *step)
{
    if (index > weft_doublings(collective->rank_count))
        return false;
    along_binomial_tree(collective, rank, (uint32_t)index, true, step);
    return true;
}

bool weft_binomial_scatter(const WeftCollective *collective, uint32_t rank, uint64_t index,
                           WeftStep *step)
{
    uint32_t stages = weft_doublings(collective->rank_count);
    if (index > stages)
        return false;
    along_binomial_tree(collective, rank, stages - (uint32_t)index, false, step);
    return true;
}

static bool direct(const WeftCollective *collective, uint32_t rank, uint64_t index, WeftStep *step)
{
    bool is_root = rank == collective->root;
    if (index >= (is_root ? collective->rank_count - 1 : 1))
        return false;
    uint32_t owner = is_root ? (rank + 1 + (uint32_t)index) % collective->rank_count : rank;
    *step = weft_blocks_step(collective, is_root == (collective->kind == WEFT_GATHER),
                             is_root ? owner : collective->root, owner, owner, 1);
    return true;
}

const WeftAlgorithm weft_gather_direct = { "direct", WEFT_GATHER, .step = direct };
const WeftAlgorithm weft_gather_binomial = { "binomial", WEFT_GATHER,
                                             .step = weft_binomial_gather };
const WeftAlgorithm weft_scatter_direct = { "direct", WEFT_SCATTER, .step = direct };
const WeftAlgorithm weft_scatter_binomial = { "binomial", WEFT_SCATTER,
                                              .step = weft_binomial_scatter };
