/* A pipeline in three pieces. The first and last are its own, and each waits for its like from the
 * rank before. All between them is one, which follows the first at once, as a stream cuts through.
 */
#include "workload/algorithms/blocks.h"

enum {
    HEAD,
    BODY,
    TAIL,
};

bool weft_abridge(WeftSchedule *pipeline, uint32_t steps_a_piece, const WeftCollective *collective,
                  uint32_t rank, uint64_t index, WeftStep *step)
{
    uint64_t pieces = weft_piece_count(collective), part = index / steps_a_piece;
    if (pieces <= TAIL || part == HEAD)
        return pipeline(collective, rank, index, step);
    if (part > TAIL)
        return false;
    uint64_t piece = part == BODY ? 1 : pieces - 1;
    pipeline(collective, rank, piece * steps_a_piece + index % steps_a_piece, step);
    step->tag = TAIL;
    step->earlier_pieces = (uint32_t)part;
    if (step->kind == WEFT_STEP_RECEIVE)
        step->count = part == BODY ? 0 : 2;
    else if (part == BODY)
        step->bytes *= pieces - 2;
    return true;
}
