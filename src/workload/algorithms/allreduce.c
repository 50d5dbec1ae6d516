/* After Thakur, Rabenseifner and Gropp, "Optimization of collective communication operations in
 * MPICH" (2005). */
#include "workload/algorithms/algorithms.h"

enum {
    /* A ring pays for its many steps once each moves about this much. */
    WORTHWHILE_CHUNK_BYTES = 1024,
};

/* With ranks to spare beyond a power of two, the first ones pair up: the even one hands its vector
 * to the odd one at the start, and gets the result back at the end. */
static bool double_up(const WeftCollective *collective, uint32_t rank, uint64_t index,
                      WeftStep *step)
{
    uint32_t stages = g_bit_storage(collective->rank_count) - 1;
    uint32_t spare = collective->rank_count - (1u << stages), last = 2 * stages + 1;
    bool is_paired = rank < 2 * spare, sits_out = is_paired && rank % 2 == 0;
    uint64_t tag = (index + 1) / 2;
    if (index > last)
        return false;
    if (index == 0 || index == last) {
        if (is_paired)
            *step = sits_out == (index == 0) ? weft_send_step(rank ^ 1, tag, 0, collective->bytes)
                                             : weft_receive_step(tag, 1);
    } else if (!sits_out) {
        uint32_t other = (is_paired ? rank / 2 : rank - spare) ^ 1u << (tag - 1);
        uint32_t peer = other < spare ? 2 * other + 1 : other + spare;
        *step =
            index % 2 ? weft_send_step(peer, tag, 0, collective->bytes) : weft_receive_step(tag, 1);
    }
    step->reduces = index < last;
    return true;
}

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

static bool ring_suits(const WeftCollective *collective)
{
    return collective->bytes / collective->rank_count >= WORTHWHILE_CHUNK_BYTES;
}

static bool dimensions(const WeftCollective *collective, uint32_t rank, uint64_t index,
                       WeftStep *step)
{
    WeftRankLayout layout = weft_ranks_on_the_grid(collective);
    return go_round_rings(collective, &layout, rank, index, step);
}

static bool dimensions_suit(const WeftCollective *collective)
{
    return collective->bytes / weft_longest_axis(collective).side >= WORTHWHILE_CHUNK_BYTES;
}

const WeftAlgorithm weft_allreduce_doubling = { "recursive-doubling", WEFT_ALLREDUCE,
                                                .step = double_up };
const WeftAlgorithm weft_allreduce_ring = { "ring", WEFT_ALLREDUCE, ring, .suits = ring_suits };
const WeftAlgorithm weft_allreduce_dimensions = { "dimensions", WEFT_ALLREDUCE, dimensions,
                                                  weft_needs_a_grid, dimensions_suit };
