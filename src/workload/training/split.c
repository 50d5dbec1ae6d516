#include "workload/training/split.h"

#include <math.h>

enum {
    ADAM_BYTES = 12, /* a weight and its two moments, in FP32 */
    LOGIT_BYTES = 4,
    GATHERED_BLOCKS = 2, /* of sharded weights: that in use, and the next */
};

const char *weft_sharding_name_at(size_t index)
{
    static const char *const names[] = { "none", "optimizer", "weights" };
    return index < G_N_ELEMENTS(names) ? names[index] : NULL;
}

/* Where the layers do not divide, the embedding and the head each take a layer's place. */
static uint32_t first_block(const WeftTransformer *model, uint32_t chunks, uint32_t chunk)
{
    if (model->layers % chunks != 0 || chunk == 0 || chunk == chunks)
        return (uint32_t)((uint64_t)chunk * weft_block_count(model) / chunks);
    return 1 + chunk * (model->layers / chunks);
}

WeftBlockRange weft_chunk_blocks(const WeftTransformer *model, const WeftSplit *split,
                                 uint32_t stage, uint32_t chunk)
{
    uint32_t chunks = split->pipeline * split->interleave, place = chunk * split->pipeline + stage;
    return (WeftBlockRange){ first_block(model, chunks, place),
                             first_block(model, chunks, place + 1) };
}

uint32_t weft_passes_ahead(const WeftSplit *split, uint32_t stage)
{
    uint32_t passes = split->microbatches * split->interleave, later = split->pipeline - 1 - stage;
    uint32_t warm_up =
        split->interleave == 1 ? later : 2 * later + (split->interleave - 1) * split->pipeline;
    return split->is_gpipe ? passes : MIN(warm_up + 1, passes);
}

double weft_rank_tokens(const WeftTransformer *model, const WeftSplit *split)
{
    return (double)split->batch * model->sequence / split->microbatches / weft_stage_ranks(split);
}

WeftHeld weft_held_parameters(const WeftBlock *block, const WeftSplit *split)
{
    double dealt = split->expert > 1 ? block->experts : 0;
    return (WeftHeld){ (weft_block_parameters(block) - dealt) / split->tensor,
                       dealt / split->expert };
}

/* For a weight, its gradient and the optimiser's state, of which so many ranks have the same. */
static double parameter_bytes(const WeftSplit *split, double copies)
{
    return 2 * WEFT_VALUE_BYTES / (split->sharding == WEFT_SHARD_WEIGHTS ? copies : 1) +
           ADAM_BYTES / (split->sharding == WEFT_SHARD_NONE ? 1 : copies);
}

typedef struct {
    double state_bytes, flop;
    double kept_values;                 /* of a token, in all its chunks */
    double most_held, most_kept_values; /* in one block */
} StageLoad;

static void add_block(StageLoad *load, const WeftTransformer *model, const WeftSplit *split,
                      uint32_t index)
{
    WeftBlock block = weft_transformer_block(model, index);
    WeftHeld held = weft_held_parameters(&block, split);
    double ranks = weft_stage_ranks(split);
    load->state_bytes += held.dense * parameter_bytes(split, ranks / split->tensor) +
                         held.experts * parameter_bytes(split, ranks / split->expert);
    load->flop += weft_block_flop(&block);
    load->kept_values += split->recomputes ? model->hidden : block.kept_values;
    load->most_held = fmax(load->most_held, held.dense + held.experts);
    load->most_kept_values = fmax(load->most_kept_values, block.kept_values);
}

static StageLoad stage_load(const WeftTransformer *model, const WeftSplit *split, uint32_t stage)
{
    StageLoad load = { 0 };
    for (uint32_t chunk = 0; chunk < split->interleave; chunk++) {
        WeftBlockRange blocks = weft_chunk_blocks(model, split, stage, chunk);
        for (uint32_t i = blocks.first; i < blocks.end; i++)
            add_block(&load, model, split, i);
    }
    return load;
}

static double stage_bytes(const WeftTransformer *model, const WeftSplit *split, uint32_t stage)
{
    StageLoad load = stage_load(model, split, stage);
    double values = load.kept_values / split->interleave * weft_passes_ahead(split, stage) +
                    (split->recomputes ? load.most_kept_values : 0);
    double logits = stage + 1 == split->pipeline ? model->vocabulary : 0;
    double gathered = split->sharding == WEFT_SHARD_WEIGHTS ? GATHERED_BLOCKS * load.most_held : 0;
    return load.state_bytes + gathered * 2 * WEFT_VALUE_BYTES +
           (values * WEFT_VALUE_BYTES + logits * LOGIT_BYTES) * weft_rank_tokens(model, split);
}

double weft_split_memory_bytes(const WeftTransformer *model, const WeftSplit *split)
{
    double most = 0;
    for (uint32_t stage = 0; stage < split->pipeline; stage++)
        most = fmax(most, stage_bytes(model, split, stage));
    return most;
}

double weft_split_imbalance(const WeftTransformer *model, const WeftSplit *split)
{
    double most = 0, sum = 0;
    for (uint32_t stage = 0; stage < split->pipeline; stage++) {
        double flop = stage_load(model, split, stage).flop;
        most = fmax(most, flop);
        sum += flop;
    }
    return most * split->pipeline / sum;
}
