/* A plan may be only of the cables between switches, or only of those to hosts, and it has none of
 * those inside a director. What it is silent on is no difference. */
#pragma once

#include "fabric/diff/wiring.h"

/* How many cables were left out. */
typedef struct {
    uint32_t to_hosts, between_switches, inside_directors;
} WeftLeftOut;

/* If `plan` is one, takes the cables that it is silent on from `other`, and marks their devices. */
void weft_keep_to_plan(WeftWiring *other, const WeftWiring *plan, WeftLeftOut *left_out);
