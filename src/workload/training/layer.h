/* One block's pass over one microbatch, with the collectives of its tensor, context and expert
 * groups. Sequence parallelism is as in Korthikanti and others, "Reducing activation recomputation
 * in large transformer models" (2022). */
#pragma once

#include "workload/training/streams.h"

enum {
    WEFT_MOST_TASKS_A_BLOCK = 12, /* in one direction */
};

void weft_pass_block(WeftStreams *streams, uint32_t index, bool is_forward);
