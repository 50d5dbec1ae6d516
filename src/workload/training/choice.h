/* Fills in the ways of splitting that the user has left open, by rules of thumb. */
#pragma once

#include "workload/training/split.h"

typedef struct {
    const WeftTransformer *model;
    uint32_t rank_count, domain_ranks; /* the second talk to each other without the fabric */
    double memory_bytes;               /* of a GPU */
    WeftSplit given;                   /* a count of 0 is left open */
    bool has_sharding, has_recomputation;
} WeftSplitRequest;

/* A refusal names the cause, and a split that would work if there is one. */
bool weft_choose_split(const WeftSplitRequest *request, WeftSplit *split, GError **error);
