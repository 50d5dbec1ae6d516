/* The collectives of the communicators that graph.h calls pairs and crews. */
#pragma once

#include "workload/collective.h"

/* A broadcast among two ranks, as one plain message. */
extern const WeftAlgorithm weft_handover;

/* One collective whose phases are those of all the parts at once, so that each lasts as long as
 * the slowest part's. It has no steps. The parts must outlive it, and g_free frees it. */
WeftCollective *weft_side_by_side_new(const WeftCollective *const *parts, uint32_t count);
