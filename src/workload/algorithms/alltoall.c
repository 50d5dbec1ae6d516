/* After Kumar, Sabharwal, Garg and Heidelberger, "Optimization of all-to-all communication on the
 * Blue Gene/L supercomputer" (2008). */
#include "base/random.h"
#include "workload/algorithms/algorithms.h"

enum {
    FINAL_TAG = 0,
    /* How far the first phase runs ahead of the second. It must cover the time in the queues. */
    LEAD_PIECES = 128,
};

typedef enum {
    TO_SEND,
    RECEIVED,
    IN_TRANSIT,
} Area;

/* The index-th of `count` things in an order that is the key's own. Each round maps the numbers of
 * so many bits onto themselves, and what falls outside the count goes through again. */
static uint32_t shuffled(uint32_t index, uint32_t count, uint32_t key)
{
    uint32_t bits = g_bit_storage(count), mask = (1u << bits) - 1;
    do {
        for (uint32_t round = 0; round < 3; round++) {
            uint32_t word = weft_random_vary(key, round);
            index = (index * (word | 1) + (word >> 8)) & mask;
            index ^= index >> (bits + 1) / 2;
        }
    } while (index >= count);
    return index;
}

static uint32_t key_of(const WeftCollective *collective, uint32_t owner)
{
    return weft_random_vary((uint32_t)(collective->seed ^ collective->seed >> 32), owner);
}

static void move_block(const WeftCollective *collective, WeftStep *step, Area from_area,
                       uint32_t from_block, Area to_area, uint32_t to_block)
{
    uint64_t count = collective->rank_count;
    step->from_offset += (from_area * count + from_block) * collective->bytes;
    step->to_offset += (to_area * count + to_block) * collective->bytes;
}

/* Each pass takes one piece to every other rank, so that all directions stay in use. */
static bool direct(const WeftCollective *collective, uint32_t rank, uint64_t index, WeftStep *step)
{
    uint32_t others = collective->rank_count - 1;
    uint64_t sends = others * weft_piece_count(collective);
    if (index >= sends) {
        *step = weft_receive_step(FINAL_TAG, sends);
        return index == sends;
    }
    uint32_t peer = shuffled((uint32_t)(index % others), others, key_of(collective, rank));
    peer += peer >= rank;
    weft_send_piece(collective, peer, FINAL_TAG, index / others, step);
    move_block(collective, step, TO_SEND, peer, RECEIVED, rank);
    return true;
}

/* A rank's view of two phases. A batch is one piece of all that the rank's line has for one line,
 * and the ranks of a line take the batches in the same order. */
typedef struct {
    const WeftCollective *collective;
    WeftAxisOfRanks axis;
    uint32_t rank, line_count;
} Lines;

static uint64_t tag_of(uint64_t batch)
{
    return 1 + batch % (WEFT_TAG_COUNT - 1);
}

static uint64_t lead_batches(WeftAxisOfRanks axis)
{
    return 1 + LEAD_PIECES / axis.side;
}

static uint32_t first_of_line(WeftAxisOfRanks axis, uint32_t line)
{
    return line / axis.stride * axis.stride * axis.side + line % axis.stride;
}

/* The rank of the batch's line that is in this rank's plane. */
static uint32_t target_of(const Lines *lines, uint64_t batch)
{
    WeftAxisOfRanks axis = lines->axis;
    uint32_t key = key_of(lines->collective, weft_rank_at(axis, lines->rank, 0));
    uint32_t line = shuffled((uint32_t)(batch % lines->line_count), lines->line_count, key);
    return weft_rank_at(axis, first_of_line(axis, line), weft_place_on(axis, lines->rank));
}

static void send_along_line(const Lines *lines, uint64_t batch, uint32_t turn, WeftStep *step)
{
    WeftAxisOfRanks axis = lines->axis;
    uint32_t rank = lines->rank, target = target_of(lines, batch);
    uint32_t place = shuffled(turn, axis.side, ~key_of(lines->collective, rank));
    uint32_t peer = weft_rank_at(axis, rank, place);
    if (peer == rank)
        return;
    weft_send_piece(lines->collective, peer, tag_of(batch), batch / lines->line_count, step);
    move_block(lines->collective, step, TO_SEND, weft_rank_at(axis, target, place),
               target == rank ? RECEIVED : IN_TRANSIT, target);
    step->phase = 1;
    step->series = (uint32_t)(batch % lines->line_count);
}

static void send_within_plane(const Lines *lines, uint64_t batch, uint32_t place, WeftStep *step)
{
    uint32_t target = target_of(lines, batch);
    uint32_t origin = weft_rank_at(lines->axis, lines->rank, place);
    if (target == lines->rank)
        return;
    weft_send_piece(lines->collective, target, FINAL_TAG, batch / lines->line_count, step);
    move_block(lines->collective, step, origin == lines->rank ? TO_SEND : IN_TRANSIT,
               weft_rank_at(lines->axis, target, place), RECEIVED, origin);
    step->phase = 2;
    step->series = place;
}

/* In each period a rank waits for an earlier batch, and then passes its pieces on in turn with
 * sending those of a new one. */
static bool two_phase(const WeftCollective *collective, uint32_t rank, uint64_t index,
                      WeftStep *step)
{
    WeftAxisOfRanks axis = weft_longest_axis(collective);
    Lines lines = { collective, axis, rank, collective->rank_count / axis.side };
    uint64_t pieces = weft_piece_count(collective), batches = pieces * lines.line_count;
    uint64_t lead = lead_batches(axis), period = index / (2 * axis.side + 1);
    uint32_t part = (uint32_t)(index % (2 * axis.side + 1));
    if (period == batches + lead) {
        *step = weft_receive_step(FINAL_TAG, pieces * (collective->rank_count - axis.side));
        return part == 0;
    }
    if (part % 2 == 1) {
        if (period < batches)
            send_along_line(&lines, period, part / 2, step);
    } else if (period >= lead && part == 0) {
        *step = weft_receive_step(tag_of(period - lead), axis.side - 1);
    } else if (period >= lead) {
        send_within_plane(&lines, period - lead, part / 2 - 1, step);
    }
    return true;
}

static bool pairwise(const WeftCollective *collective, uint32_t rank, uint64_t index,
                     WeftStep *step)
{
    uint64_t distance = 1 + index / 2;
    if (distance >= collective->rank_count)
        return false;
    uint32_t peer = (uint32_t)((rank + distance) % collective->rank_count);
    *step = index % 2 ? weft_receive_step(distance, 1)
                      : weft_send_step(peer, distance, 0, collective->bytes);
    move_block(collective, step, TO_SEND, peer, RECEIVED, rank);
    return true;
}

/* Bruck and others (1997). It works in place, on blocks ordered by how far they have to go in all.
 * Each stage moves those in whose distance one bit is set. */
static bool bruck(const WeftCollective *collective, uint32_t rank, uint64_t index, WeftStep *step)
{
    uint32_t count = collective->rank_count;
    if (index / 2 >= weft_doublings(count))
        return false;
    uint32_t bit = 1u << index / 2, rest = count % (2 * bit);
    uint32_t blocks = (count - rest) / 2 + (rest > bit ? rest - bit : 0);
    *step = index % 2 ? weft_receive_step(index / 2, 1)
                      : weft_send_step((rank + bit) % count, index / 2, bit * collective->bytes,
                                       blocks * collective->bytes);
    step->run_bytes = step->gap_bytes = bit * collective->bytes;
    return true;
}

static bool direct_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 0)
        return false;
    WeftAxisOfRanks all = { collective->rank_count, 1 };
    weft_phase_add_line(phase, collective, all, 0, collective->bytes, 1);
    phase->turns = weft_piece_count(collective);
    return true;
}

static void add_planes(const WeftCollective *collective, WeftAxisOfRanks axis, WeftPhase *phase)
{
    for (uint32_t place = 0; place < axis.side; place++) {
        uint32_t first = phase->members->len;
        for (uint32_t line = 0; line < collective->rank_count / axis.side; line++)
            weft_phase_add_member(phase, collective,
                                  first_of_line(axis, line) + place * axis.stride);
        weft_phase_add_clique(phase, first, axis.side * collective->bytes, axis.side);
    }
}

/* The lines and the planes are at work together, unless the lines are done within their lead. */
static bool two_phase_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    WeftAxisOfRanks axis = weft_longest_axis(collective);
    uint32_t line_count = collective->rank_count / axis.side;
    uint64_t batches = weft_piece_count(collective) * line_count;
    uint32_t last = batches <= lead_batches(axis);
    for (uint32_t line = 0; index == 0 && line < line_count; line++)
        weft_phase_add_line(phase, collective, axis, first_of_line(axis, line),
                            line_count * collective->bytes, line_count);
    if (index == last)
        add_planes(collective, axis, phase);
    phase->turns = batches;
    return index <= last;
}

static bool pairwise_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (!direct_phase(collective, index, phase))
        return false;
    phase->pace = WEFT_PACE_RING;
    weft_shift(phase, collective->rank_count);
    phase->turns = 1;
    return true;
}

const WeftAlgorithm weft_alltoall_direct = { "direct", WEFT_ALLTOALL, .step = direct,
                                             .joins_all_pairs = true, .phase = direct_phase };
const WeftAlgorithm weft_alltoall_two_phase = { "two-phase", WEFT_ALLTOALL, two_phase,
                                                .fits = weft_needs_a_grid,
                                                .phase = two_phase_phase };
const WeftAlgorithm weft_alltoall_pairwise = { "pairwise", WEFT_ALLTOALL, .step = pairwise,
                                               .phase = pairwise_phase,
                                               .suits_phases = weft_has_many_ranks };
const WeftAlgorithm weft_alltoall_bruck = { "bruck", WEFT_ALLTOALL, .step = bruck };
