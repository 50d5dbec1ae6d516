/* Progressive filling, for senders and links that affect one another. All rates rise with a
 * *level*, each by its sender's weight, until a link is full. Those that wait for it then stop, and
 * so do all that share a lane with them on the way there: the link's *congestion tree*.
 *
 * A switch shares a link among its inputs, not among senders. So a filling also says how each
 * weight should change, for the inputs in each tree to get equal rates. */
#pragma once

#include "flow/fluid_state.h"

/* What a sender puts into a turn, for a rate of 1. */
typedef struct {
    double share;
    uint32_t turn;
} WeftTerm;

struct WeftFilling {
    GArray *links, *senders; /* of uint32_t */
    WeftTerm *terms;
    size_t term_limit;
    uint32_t sharing_count, filling_count;

    WeftHeap levels; /* of the links, by their places, and then of the senders' ceilings */
    GArray *tree, *stopped;
    double lane_weights[WEFT_MAX_LANES]; /* by group */
};

/* Sets each sender's rate, root and correction, and each link's load and marks. */
void weft_fill(WeftFluid *fluid);
