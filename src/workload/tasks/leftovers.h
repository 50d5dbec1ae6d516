/* What an execution has left undone when nothing more can happen. */
#pragma once

#include "workload/tasks/execution.h"

typedef struct {
    uint64_t round;        /* from 1 */
    uint64_t missing;      /* messages that it waits for */
    uint32_t count;        /* of the tasks at which it waits */
    GPtrArray *operations; /* the first few of those, in words */
} WeftRankWait;

typedef struct {
    uint32_t rank_count; /* that wait */
    GArray *ranks;       /* the first of them, as uint32_t */
    GArray *waits;       /* a WeftRankWait for each of those */
    GArray *unreceived;  /* the sends that arrived and found no receive, as uint32_t */
} WeftLeftovers;

/* Collective: see engine/world.h. */
WeftLeftovers *weft_leftovers_new(const WeftExecution *execution, uint32_t most_ranks);
void weft_leftovers_free(WeftLeftovers *leftovers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftLeftovers, weft_leftovers_free)
