/* Where the time of the last step went, along its critical path: the chain of tasks, each of which
 * waited for the one before, that ends last. */
#pragma once

#include "workload/tasks/execution.h"
#include "workload/training/training.h"

/* Of WeftTaskSpan, from the step's start: when a rank's tasks of each purpose were at work. A
 * collective counts from when its last rank joined. Gaps too short to see are closed. */
typedef struct {
    uint32_t rank;
    GArray *spans[WEFT_PURPOSE_COUNT];
} WeftRankTimeline;

typedef struct {
    WeftTime start_ps;
    double step_ps; /* the sum of the other times */
    double computing_ps, bubble_ps, straggler_ps;
    double exposed_ps[WEFT_COMMUNICATION_KINDS];
    GArray *timelines; /* of WeftRankTimeline: a rank of each of a few stages, and the straggler */
} WeftStepTimes;

/* Of an execution that has finished. Collective: see engine/world.h. */
WeftStepTimes *weft_step_times_new(const WeftTraining *training, const WeftExecution *execution);
void weft_step_times_free(WeftStepTimes *times);
