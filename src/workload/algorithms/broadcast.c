#include "workload/algorithms/blocks.h"

/* Counted from the root, a rank's children differ from it in a bit below its lowest. The farthest
 * goes first, because it has the most to pass on. */
static bool binomial(const WeftCollective *collective, uint32_t rank, uint64_t index,
                     WeftStep *step)
{
    uint32_t count = collective->rank_count, stages = weft_doublings(count);
    uint32_t place = weft_place_from_root(collective, rank);
    if (index > stages)
        return false;
    uint32_t distance = 1u << (stages - index);
    if (index == 0 && place > 0)
        *step = weft_receive_step(0, 1);
    else if (place % (2 * distance) == 0 && place + distance < count)
        *step = weft_send_step((rank + distance) % count, 0, 0, collective->bytes);
    return true;
}

static uint32_t hops_from_root(const WeftCollective *collective, WeftAxisOfRanks axis,
                               uint32_t rank)
{
    return (weft_place_on(axis, rank) + axis.side - weft_place_on(axis, collective->root)) %
           axis.side;
}

/* Where the rank passes pieces on to along one of the axes, or WEFT_NONE. */
static uint32_t successor_of(const WeftCollective *collective, const WeftRankLayout *layout,
                             uint32_t rank, uint32_t level)
{
    for (uint32_t later = level + 1; later < layout->count; later++)
        if (hops_from_root(collective, layout->axes[later], rank) > 0)
            return WEFT_NONE;
    WeftAxisOfRanks axis = layout->axes[level];
    return hops_from_root(collective, axis, rank) + 1 < axis.side
               ? weft_rank_at(axis, rank, weft_place_on(axis, rank) + 1)
               : WEFT_NONE;
}

/* Each piece goes down the root's line of the first axis, from there down the lines of the second,
 * and so on. For each piece there is a receive, and then a step for each axis. */
static bool pass_pieces_on(const WeftCollective *collective, const WeftRankLayout *layout,
                           uint32_t rank, uint64_t index, WeftStep *step)
{
    uint64_t piece = index / (layout->count + 1);
    uint32_t part = (uint32_t)(index % (layout->count + 1));
    if (piece >= weft_piece_count(collective))
        return false;
    if (part == 0) {
        if (rank != collective->root)
            *step = weft_receive_step(piece, 1);
        return true;
    }
    uint32_t peer = successor_of(collective, layout, rank, part - 1);
    if (peer != WEFT_NONE)
        weft_send_piece(collective, peer, piece, piece, step);
    return true;
}

static bool phase_of_pieces(const WeftCollective *collective, const WeftRankLayout *layout,
                            uint32_t index, WeftPhase *phase)
{
    if (index > 0)
        return false;
    uint64_t hops = 0;
    for (uint32_t level = 0; level < layout->count; level++) {
        hops += layout->axes[level].side - 1;
        for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
            uint32_t peer = successor_of(collective, layout, rank, level);
            if (peer != WEFT_NONE)
                weft_phase_add_pair(phase, collective, rank, peer, collective->bytes, 1);
        }
    }
    weft_pace_as_pipeline(phase, hops, weft_piece_count(collective));
    return true;
}

static bool pipeline(const WeftCollective *collective, uint32_t rank, uint64_t index,
                     WeftStep *step)
{
    WeftRankLayout layout = weft_ranks_in_a_row(collective);
    return pass_pieces_on(collective, &layout, rank, index, step);
}

static bool dimensions(const WeftCollective *collective, uint32_t rank, uint64_t index,
                       WeftStep *step)
{
    WeftRankLayout layout = weft_ranks_on_the_grid(collective);
    return pass_pieces_on(collective, &layout, rank, index, step);
}

static bool abridged_pipeline(const WeftCollective *collective, uint32_t rank, uint64_t index,
                              WeftStep *step)
{
    return weft_abridge(pipeline, 2, collective, rank, index, step);
}

static bool abridged_dimensions(const WeftCollective *collective, uint32_t rank, uint64_t index,
                                WeftStep *step)
{
    return weft_abridge(dimensions, weft_ranks_on_the_grid(collective).count + 1, collective, rank,
                        index, step);
}

static bool pipeline_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    WeftRankLayout layout = weft_ranks_in_a_row(collective);
    return phase_of_pieces(collective, &layout, index, phase);
}

static bool dimensions_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    WeftRankLayout layout = weft_ranks_on_the_grid(collective);
    return phase_of_pieces(collective, &layout, index, phase);
}

/* Barnett, Gupta, Payne, Shuler, van de Geijn and Watts, "Interprocessor collective communication
 * library" (1994). */
static bool scatter_and_allgather(const WeftCollective *collective, uint32_t rank, uint64_t index,
                                  WeftStep *step)
{
    return weft_in_sequence(weft_binomial_scatter, 1 + weft_doublings(collective->rank_count),
                            weft_ring_allgather, collective, rank, index, step);
}

/* One for each stage of the scatter, whose first step only receives, and then one for the ring. */
static bool scatter_and_allgather_phase(const WeftCollective *collective, uint32_t index,
                                        WeftPhase *phase)
{
    uint32_t stages = weft_doublings(collective->rank_count);
    if (index >= stages)
        return weft_allgather_ring.phase(collective, index - stages, phase);
    for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
        WeftStep step = { 0 };
        weft_binomial_scatter(collective, rank, index + 1, &step);
        if (step.kind == WEFT_STEP_SEND)
            weft_phase_add_pair(phase, collective, rank, step.peer, step.bytes, 1);
    }
    return true;
}

const WeftAlgorithm weft_broadcast_binomial = { "binomial", WEFT_BROADCAST, .step = binomial };
const WeftAlgorithm weft_broadcast_pipeline = { "pipeline", WEFT_BROADCAST, pipeline,
                                                .phase = pipeline_phase,
                                                .abridged_step = abridged_pipeline };
const WeftAlgorithm weft_broadcast_dimensions = { "dimensions",
                                                  WEFT_BROADCAST,
                                                  dimensions,
                                                  weft_needs_a_grid,
                                                  .phase = dimensions_phase,
                                                  .abridged_step = abridged_dimensions };
const WeftAlgorithm weft_broadcast_scatter_allgather = { "scatter-allgather", WEFT_BROADCAST,
                                                         .step = scatter_and_allgather,
                                                         .phase = scatter_and_allgather_phase };
