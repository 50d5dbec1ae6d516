/* What decides the time of a message between two endpoints, when nothing else moves. */
#pragma once

#include "scenario/description.h"

typedef struct {
    uint64_t links;    /* a hash of their rates and the kinds of switch, in any order */
    WeftTime delay_ps; /* of all its cables and switches */
} WeftIdleRoute;

/* By the first candidate at each switch, and without a detour. */
WeftIdleRoute weft_idle_route(const WeftTestbed *testbed, uint32_t source, uint32_t destination);
