/* Who talks to whom in training. In lockstep one rank of each stage stands in for the others, and
 * its communicators stand for all of theirs. The straggler's copy has stand-ins of its own. */
#pragma once

#include "workload/training/training.h"

typedef enum {
    WEFT_TENSOR_GROUP,
    WEFT_CONTEXT_GROUP,
    WEFT_EXPERT_GROUP,
    WEFT_DATA_GROUP,        /* the ranks that hold the same weights */
    WEFT_EXPERT_DATA_GROUP, /* and the same experts */
    WEFT_TO_NEXT_STAGE,     /* the first follows the last */
    WEFT_TO_PREVIOUS_STAGE,
    WEFT_GROUP_KINDS,
} WeftGroupKind;

typedef struct {
    uint32_t *stand_ins; /* of each rank, which may be itself */
    uint32_t sizes[WEFT_GROUP_KINDS];
    /* Of each stand-in; a pair is its sender's. NULL where groups have one rank. */
    uint32_t *communicators[WEFT_GROUP_KINDS];
} WeftTrainingGroups;

void weft_training_groups_init(WeftTrainingGroups *groups, const WeftTraining *training,
                               const WeftSeat *seats, WeftTaskBuilder *builder);
void weft_training_groups_clear(WeftTrainingGroups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftTrainingGroups, weft_training_groups_clear)

/* The rank in the same place of the next or the previous stage. */
uint32_t weft_stage_neighbour(const WeftTraining *training, uint32_t rank, bool is_next);
