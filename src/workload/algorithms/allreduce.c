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

/* In one pass round a ring, a rank sends every chunk but one. */
static void add_pass(WeftTransfer *transfer, uint64_t *message_count, Range range,
                     WeftAxisOfRanks axis, uint32_t kept_place)
{
    uint64_t kept_bytes = chunk_of(range, axis, kept_place).bytes;
    transfer->bytes += range.bytes - kept_bytes;
    *message_count += MIN(range.bytes, axis.side) - (kept_bytes > 0);
}

/* A phase for each axis on the way in and out. The last axis has one for both. */
static bool phase_of_rings(const WeftCollective *collective, const WeftRankLayout *layout,
                           uint32_t index, WeftPhase *phase)
{
    uint32_t last = layout->count - 1;
    if (index > 2 * last)
        return false;
    uint32_t level = MIN(index, 2 * last - index);
    WeftAxisOfRanks axis = layout->axes[level];
    for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
        Range range = { 0, collective->bytes };
        for (uint32_t i = 0; i < level; i++)
            range = chunk_of(range, layout->axes[i], weft_place_on(layout->axes[i], rank) + 1);
        uint32_t place = weft_place_on(axis, rank);
        WeftTransfer transfer = {
            weft_rank_endpoint(collective, rank),
            weft_rank_endpoint(collective, weft_rank_at(axis, rank, place + 1)), 0
        };
        uint64_t message_count = 0;
        if (index <= last)
            add_pass(&transfer, &message_count, range, axis, place + 1);
        if (index >= last)
            add_pass(&transfer, &message_count, range, axis, place + 2);
        weft_phase_add_transfer(phase, transfer, message_count);
    }
    weft_pace_as_ring(phase, MAX((uint64_t)(axis.side - 1) * (index == last ? 2 : 1), 1));
    return true;
}

static bool ring_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    WeftRankLayout layout = weft_ranks_in_a_row(collective);
    return phase_of_rings(collective, &layout, index, phase);
}

static bool dimensions_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    WeftRankLayout layout = weft_ranks_on_the_grid(collective);
    return phase_of_rings(collective, &layout, index, phase);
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

const WeftAlgorithm weft_allreduce_ring = { "ring", WEFT_ALLREDUCE, ring, .phase = ring_phase };
const WeftAlgorithm weft_allreduce_dimensions = { "dimensions", WEFT_ALLREDUCE, dimensions,
                                                  weft_needs_a_grid, .phase = dimensions_phase };
