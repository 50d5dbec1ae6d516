/* Colour refinement: two switches have the same colour in round r if their surroundings look alike
 * for r cables around. A miscabled link spoils only the colours within that distance. */
#pragma once

#include "fabric/diff/match.h"

enum {
    WEFT_COLOUR_ROUNDS = 6,
};

typedef struct {
    uint64_t in_round[WEFT_COLOUR_ROUNDS];
} WeftColours;

/* Those of each switch of one side. All are alike in round 0, except that each matched pair has a
 * colour of its own. The caller frees them. */
WeftColours *weft_refine_colours(const WeftMatch *match, int side, bool with_ports);

static inline uint64_t weft_blend(uint64_t colour, uint64_t other)
{
    uint64_t bits = (colour + 1) * UINT64_C(0x9e3779b97f4a7c15) + other;
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 32;
}
