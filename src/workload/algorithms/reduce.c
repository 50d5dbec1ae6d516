/* Reduce and scan. */
#include "workload/algorithms/blocks.h"

/* A binomial broadcast run backwards. */
static bool binomial(const WeftCollective *collective, uint32_t rank, uint64_t index,
                     WeftStep *step)
{
    uint32_t count = collective->rank_count, place = weft_place_from_root(collective, rank);
    if (index >= weft_doublings(count))
        return false;
    uint32_t distance = 1u << index;
    if (place % (2 * distance) == distance)
        *step = weft_send_step((rank + count - distance) % count, index, 0, collective->bytes);
    else if (place % (2 * distance) == 0 && place + distance < count)
        *step = weft_receive_step(index, 1);
    step->reduces = true;
    return true;
}

/* Rabenseifner, "Optimization of collective reduction operations" (2004). */
static bool scatter_and_gather(const WeftCollective *collective, uint32_t rank, uint64_t index,
                               WeftStep *step)
{
    return weft_in_sequence(weft_bruck_reduce_scatter,
                            2 * (uint64_t)weft_doublings(collective->rank_count),
                            weft_binomial_gather, collective, rank, index, step);
}

static uint32_t end_of_chain(const WeftCollective *collective)
{
    return collective->kind == WEFT_SCAN ? collective->rank_count - 1 : collective->root;
}

/* Each rank adds its own to a piece and passes it on. */
static bool pipeline(const WeftCollective *collective, uint32_t rank, uint64_t index,
                     WeftStep *step)
{
    uint32_t count = collective->rank_count, last = end_of_chain(collective);
    uint64_t piece = index / 2;
    if (piece >= weft_piece_count(collective))
        return false;
    if (index % 2 == 0 && rank != (last + 1) % count)
        *step = weft_receive_step(piece, 1);
    else if (index % 2 == 1 && rank != last)
        weft_send_piece(collective, (rank + 1) % count, piece, piece, step);
    step->reduces = true;
    return true;
}

static bool abridged_pipeline(const WeftCollective *collective, uint32_t rank, uint64_t index,
                              WeftStep *step)
{
    return weft_abridge(pipeline, 2, collective, rank, index, step);
}

static bool pipeline_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 0)
        return false;
    uint32_t count = collective->rank_count;
    for (uint32_t rank = 0; rank < count; rank++)
        if (rank != end_of_chain(collective))
            weft_phase_add_pair(phase, collective, rank, (rank + 1) % count, collective->bytes, 1);
    weft_pace_as_pipeline(phase, count - 1, weft_piece_count(collective));
    return true;
}

/* Hillis and Steele, "Data parallel algorithms" (1986). */
static bool scan_by_doubling(const WeftCollective *collective, uint32_t rank, uint64_t index,
                             WeftStep *step)
{
    uint64_t stage = index / 2;
    if (stage >= weft_doublings(collective->rank_count))
        return false;
    uint32_t distance = 1u << stage;
    if (index % 2 == 0 && rank + distance < collective->rank_count)
        *step = weft_send_step(rank + distance, stage, 0, collective->bytes);
    else if (index % 2 == 1 && rank >= distance)
        *step = weft_receive_step(stage, 1);
    step->reduces = true;
    return true;
}

const WeftAlgorithm weft_reduce_pipeline = { "pipeline", WEFT_REDUCE, pipeline,
                                             .phase = pipeline_phase,
                                             .abridged_step = abridged_pipeline };
const WeftAlgorithm weft_reduce_scatter_gather = { "scatter-gather", WEFT_REDUCE,
                                                   .step = scatter_and_gather };
const WeftAlgorithm weft_reduce_binomial = { "binomial", WEFT_REDUCE, .step = binomial };
const WeftAlgorithm weft_scan_pipeline = { "pipeline", WEFT_SCAN, pipeline, .phase = pipeline_phase,
                                           .abridged_step = abridged_pipeline };
const WeftAlgorithm weft_scan_doubling = { "recursive-doubling", WEFT_SCAN,
                                           .step = scan_by_doubling };
