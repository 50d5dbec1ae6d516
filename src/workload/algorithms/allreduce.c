/* Rings, after Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations
 * in MPICH" (2005). */
#include "workload/algorithms/blocks.h"

typedef struct {
    uint64_t offset, bytes;
} Range;

static Range chunk_of(Range whole, WeftAxisOfRanks axis, uint32_t place)
{
    uint64_t chunk = place % axis.side;
    uint64_t bytes = whole.bytes / axis.side, longer = whole.bytes % axis.side;
    return (Range){ whole.offset + chunk * bytes + MIN(chunk, longer), bytes + (chunk < longer) };
}

/* A reduce-scatter round the ring of each axis, each on the chunk that the one before left the rank
 * with, and then the allgathers that undo them. Every turn is a send and a receive. */
static bool go_round_rings(const WeftCollective *collective, const WeftRankLayout *layout,
                           uint32_t rank, uint64_t index, WeftStep *step)
{
    uint64_t turns = 0, tag = index / 2;
    for (uint32_t i = 0; i < layout->count; i++)
        turns += layout->axes[i].side - 1;
    if (tag >= 2 * turns)
        return false;
    bool reduces = tag < turns;
    uint32_t turn = (uint32_t)(reduces ? tag : 2 * turns - 1 - tag);
    Range range = { 0, collective->bytes };
    const WeftAxisOfRanks *axis = layout->axes;
    for (; turn >= axis->side - 1; turn -= axis++->side - 1)
        range = chunk_of(range, *axis, weft_place_on(*axis, rank) + 1);

    uint32_t place = weft_place_on(*axis, rank), is_receive = index % 2;
    uint32_t sent = reduces ? place + axis->side - turn : place + 3 + turn;
    Range chunk = chunk_of(range, *axis, sent - is_receive);
    if (chunk.bytes > 0)
        *step = is_receive ? weft_receive_step(tag, 1)
                           : weft_send_step(weft_rank_at(*axis, rank, place + 1), tag, chunk.offset,
                                            chunk.bytes);
    step->reduces = reduces;
    return true;
}

static bool ring(const WeftCollective *collective, uint32_t rank, uint64_t index, WeftStep *step)
{
    WeftRankLayout layout = weft_ranks_in_a_row(collective);
    return go_round_rings(collective, &layout, rank, index, step);
}

static bool dimensions(const WeftCollective *collective, uint32_t rank, uint64_t index,
                       WeftStep *step)
{
    WeftRankLayout layout = weft_ranks_on_the_grid(collective);
    return go_round_rings(collective, &layout, rank, index, step);
}

static bool dimensions_suit(const WeftCollective *collective)
{
    return collective->bytes / weft_longest_axis(collective).side >= WEFT_WORTHWHILE_CHUNK_BYTES;
}

const WeftAlgorithm weft_allreduce_ring = { "ring", WEFT_ALLREDUCE, ring,
                                            .suits = weft_blocks_are_long };
const WeftAlgorithm weft_allreduce_dimensions = { "dimensions", WEFT_ALLREDUCE, dimensions,
                                                  weft_needs_a_grid, .suits = dimensions_suit };
