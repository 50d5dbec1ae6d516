/* Each half of the vector goes up a binary tree of its own in pieces, and then down. */
#include "workload/algorithms/algorithms.h"
#include "workload/algorithms/two_trees.h"

enum {
    STEPS_A_PIECE = 3, /* a receive and up to two sends */
};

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

    WeftTreeLinks links = weft_tree_links(tree, rank, count);
    uint32_t parent_count = links.parent != WEFT_NONE, child_count = links.child_count;
    bool climbs = turn < pieces;
    if (part == 0) {
        *step = weft_receive_step(tag, climbs ? child_count : parent_count);
    } else if (part <= (climbs ? parent_count : child_count)) {
        uint32_t peer = climbs ? links.parent : links.children[part - 1];
        weft_send_piece(&half, peer, tag, turn % pieces, step);
        step->to_offset = step->from_offset += start;
        step->reduces = climbs;
        step->series = tree;
    }
    return true;
}

/* Both trees climb in the first, and descend in the second. */
static bool climb_or_descend(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 1)
        return false;
    uint32_t count = collective->rank_count;
    WeftCollective half = { .bytes = collective->bytes - collective->bytes / 2,
                            .grain_bytes = collective->grain_bytes };
    for (uint32_t rank = 0; rank < count; rank++) {
        for (uint32_t tree = 0; tree < 2; tree++) {
            uint32_t ends[] = { rank, weft_tree_links(tree, rank, count).parent };
            if (ends[1] != WEFT_NONE)
                weft_phase_add_pair(phase, collective, ends[index], ends[1 - index],
                                    tree == 0 ? half.bytes : collective->bytes / 2, 1);
        }
    }
    weft_pace_as_pipeline(phase, weft_tree_height(count), weft_piece_count(&half));
    return true;
}

const WeftAlgorithm weft_allreduce_double_tree = { "double-binary-tree", WEFT_ALLREDUCE,
                                                   climb_and_descend, .has_two_streams = true,
                                                   .phase = climb_or_descend };
/* By NCCL's name for it. */
const WeftAlgorithm weft_allreduce_tree = { "tree", WEFT_ALLREDUCE, climb_and_descend,
                                            .has_two_streams = true, .phase = climb_or_descend };
