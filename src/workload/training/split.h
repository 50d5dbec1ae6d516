/* How a step's work is split among the GPUs, and the memory that each then needs. Ranks count
 * through a tensor group first, then a context group, the copies, and last the stages. */
#pragma once

#include "workload/training/transformer.h"

enum {
    WEFT_VALUE_BYTES = 2, /* BF16: weights, activations and gradients */
};

typedef enum {
    WEFT_SHARD_NONE,
    WEFT_SHARD_OPTIMIZER,
    WEFT_SHARD_WEIGHTS,
} WeftSharding;

typedef struct {
    uint32_t tensor, context, data, pipeline;
    uint32_t expert;     /* consecutive ranks of a stage, among which a layer's experts are dealt */
    uint32_t interleave; /* chunks of layers on each stage */
    uint32_t microbatches;
    uint64_t batch; /* sequences in a step */
    WeftSharding sharding;
    bool recomputes, is_gpipe;
} WeftSplit;

const char *weft_sharding_name_at(size_t index);

static inline uint32_t weft_stage_ranks(const WeftSplit *split)
{
    return split->tensor * split->context * split->data;
}

typedef struct {
    uint32_t first, end;
} WeftBlockRange;

/* Of a stage's chunk, from 0. */
WeftBlockRange weft_chunk_blocks(const WeftTransformer *model, const WeftSplit *split,
                                 uint32_t stage, uint32_t chunk);
/* The forward passes, each of one chunk, that a stage makes before its first backward one. */
uint32_t weft_passes_ahead(const WeftSplit *split, uint32_t stage);
/* One rank's share of a microbatch. */
double weft_rank_tokens(const WeftTransformer *model, const WeftSplit *split);

/* Of those tokens, between two layers. */
static inline double weft_activation_bytes(const WeftTransformer *model, const WeftSplit *split)
{
    return weft_rank_tokens(model, split) * model->hidden * WEFT_VALUE_BYTES;
}

/* A block's parameters that one rank computes with. Experts count apart only if they are dealt. */
typedef struct {
    double dense, experts;
} WeftHeld;

WeftHeld weft_held_parameters(const WeftBlock *block, const WeftSplit *split);

/* An estimate for the fullest GPU. */
double weft_split_memory_bytes(const WeftTransformer *model, const WeftSplit *split);
/* The operations of the busiest stage, over the mean. */
double weft_split_imbalance(const WeftTransformer *model, const WeftSplit *split);
