/* After Sanders, Speck and Träff, "Two-tree algorithms for full bandwidth broadcast, reduction and
 * scan" (2009). Each half of the vector goes up a binary tree of its own in pieces, and then down.
 * The leaves of one tree are the inner ranks of the other. */
#include "workload/algorithms/algorithms.h"

enum {
    STEPS_A_PIECE = 3, /* a receive and up to two sends */
};

/* Places are numbered in order, so that subtrees are runs of neighbours. The lowest bit of a place
 * gives its height, and place 0 stands above them all. */
static uint32_t parent_of(uint32_t place, uint32_t count)
{
    uint32_t bit = place & -place, above = (place - bit) | 2 * bit;
    return above < count ? above : place - bit;
}

static uint32_t find_children(uint32_t place, uint32_t count, uint32_t children[2])
{
    uint32_t reach = (place ? place & -place : 1u << weft_doublings(count)) / 2, found = 0;
    if (place > 0 && reach > 0)
        children[found++] = place - reach;
    while (place + reach >= count)
        reach /= 2;
    if (reach > 0)
        children[found++] = place + reach;
    return found;
}

/* The second tree is the first in a mirror, which turns ranks into places and back. The odd places,
 * which are the leaves, become the even ones. */
static uint32_t mirrored(uint32_t tree, uint32_t place, uint32_t count)
{
    if (tree == 0)
        return place;
    return count % 2 == 0 ? count - 1 - place : (2 * count - 2 - place) % count;
}

static bool climb_and_descend(const WeftCollective *collective, uint32_t rank, uint64_t index,
                              WeftStep *step)
{
    uint32_t count = collective->rank_count, tree = index % 2;
    uint64_t part = index / 2 % STEPS_A_PIECE;
    WeftCollective half = { .bytes = collective->bytes - collective->bytes / 2,
                            .grain_bytes = collective->grain_bytes };
    uint64_t start = tree * half.bytes, pieces = weft_piece_count(&half);
    uint64_t turn = index / 2 / STEPS_A_PIECE, tag = 2 * turn + tree;
    if (turn >= 2 * pieces)
        return false;
    half.bytes -= tree * (collective->bytes % 2);
    if (turn % pieces >= weft_piece_count(&half))
        return true;

    uint32_t place = mirrored(tree, rank, count), parent = parent_of(place, count), children[2];
    uint32_t parent_count = place > 0, child_count = find_children(place, count, children);
    bool climbs = turn < pieces;
    if (part == 0) {
        *step = weft_receive_step(tag, climbs ? child_count : parent_count);
    } else if (part <= (climbs ? parent_count : child_count)) {
        uint32_t peer = mirrored(tree, climbs ? parent : children[part - 1], count);
        weft_send_piece(&half, peer, tag, turn % pieces, step);
        step->to_offset = step->from_offset += start;
        step->reduces = climbs;
        step->series = tree;
    }
    return true;
}

static uint32_t depth_of(uint32_t place, uint32_t count)
{
    uint32_t depth = 0;
    for (; place > 0; place = parent_of(place, count))
        depth++;
    return depth;
}

/* Both trees climb in the first, and descend in the second. */
static bool climb_or_descend(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 1)
        return false;
    uint32_t count = collective->rank_count, height = 0;
    WeftCollective half = { .bytes = collective->bytes - collective->bytes / 2,
                            .grain_bytes = collective->grain_bytes };
    for (uint32_t place = 1; place < count; place++) {
        height = MAX(height, depth_of(place, count));
        for (uint32_t tree = 0; tree < 2; tree++) {
            uint32_t ends[] = { mirrored(tree, place, count),
                                mirrored(tree, parent_of(place, count), count) };
            weft_phase_add_pair(phase, collective, ends[index], ends[1 - index],
                                tree == 0 ? half.bytes : collective->bytes / 2, 1);
        }
    }
    weft_pace_as_pipeline(phase, height, weft_piece_count(&half));
    return true;
}

const WeftAlgorithm weft_allreduce_double_tree = { "double-binary-tree", WEFT_ALLREDUCE,
                                                   climb_and_descend, .has_two_streams = true,
                                                   .phase = climb_or_descend };
