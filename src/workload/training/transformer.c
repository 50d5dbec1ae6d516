#include "workload/training/transformer.h"

#include "workload/training/hugging_face.h"

#include <string.h>

#define LLAMA3                                                                                     \
    .vocabulary = 128256, .key_heads = 8, .key_width = 128, .value_width = 128, .is_gated = true,  \
    .sequence = 8192

static const struct {
    const char *name;
    WeftTransformer model;
} named[] = {
    { "llama3-8b",
      { LLAMA3, .layers = 32, .hidden = 4096, .heads = 32, .inner = 14336,
        .step_tokens = 4 << 20 } },
    { "llama3-70b",
      { LLAMA3, .layers = 80, .hidden = 8192, .heads = 64, .inner = 28672,
        .step_tokens = 16 << 20 } },
    { "llama3-405b",
      { LLAMA3, .layers = 126, .hidden = 16384, .heads = 128, .inner = 53248,
        .step_tokens = 16 << 20 } },
    { "mixtral-8x7b",
      { .layers = 32,
        .hidden = 4096,
        .vocabulary = 32000,
        .heads = 32,
        .key_heads = 8,
        .key_width = 128,
        .value_width = 128,
        .experts = 8,
        .chosen = 2,
        .expert_inner = 14336,
        .is_gated = true,
        .sequence = 4096,
        .step_tokens = 4 << 20 } },
    { "deepseek-v3",
      { .layers = 61,
        .hidden = 7168,
        .vocabulary = 129280,
        .heads = 128,
        .key_heads = 128,
        .key_width = 192,
        .value_width = 128,
        .query_rank = 1536,
        .key_rank = 512,
        .rotary_width = 64,
        .inner = 18432,
        .dense_layers = 3,
        .experts = 256,
        .chosen = 8,
        .expert_inner = 2048,
        .shared_inner = 2048,
        .is_gated = true,
        .sequence = 4096,
        .step_tokens = 60 << 20 } },
};

const char *weft_transformer_name_at(size_t index)
{
    return index < G_N_ELEMENTS(named) ? named[index].name : NULL;
}

bool weft_transformer_open(const char *name_or_path, WeftTransformer *model, GError **error)
{
    size_t index = 0;
    if (weft_find_name(weft_transformer_name_at, "model", name_or_path, &index, NULL)) {
        *model = named[index].model;
        return true;
    }
    g_autofree char *name = g_path_get_basename(name_or_path);
    bool is_file = g_file_test(name_or_path, G_FILE_TEST_EXISTS) || strstr(name, ".json");
    /* A mistyped name gets the nearest offered. */
    return (is_file || weft_find_name(weft_transformer_name_at, "model", name, &index, error)) &&
           weft_read_hugging_face(name_or_path, model, error);
}

static void add_attention(const WeftTransformer *model, WeftBlock *block)
{
    double hidden = model->hidden, heads = model->heads;
    double queries = heads * model->key_width, outputs = heads * model->value_width;
    double keys = (double)model->key_heads * (model->key_width + model->value_width);
    block->attention_in =
        model->query_rank ? model->query_rank * (hidden + queries) : hidden * queries;
    block->attention_in += model->key_rank
                               ? hidden * (model->key_rank + model->rotary_width) +
                                     model->key_rank * (keys - heads * model->rotary_width)
                               : hidden * keys;
    block->attention_out = outputs * hidden;
    block->attention_flop = (queries + outputs) * model->sequence;
    block->others = 2 * hidden + model->query_rank + model->key_rank;
    block->kept_values = 2 * hidden + outputs +
                         (model->key_rank ? model->query_rank + model->key_rank : queries + keys);
}

/* Norms, activation functions and latent attention's keys are cheap to work out again, so their
 * results are not kept. */
WeftBlock weft_transformer_block(const WeftTransformer *model, uint32_t index)
{
    double hidden = model->hidden, table = hidden * model->vocabulary;
    if (index == 0)
        return (WeftBlock){ .others = table };
    if (index > model->layers)
        return (WeftBlock){ .perceptron = table, .others = hidden };
    WeftBlock block = { 0 };
    add_attention(model, &block);
    double matrices = model->is_gated ? 3 : 2, inner = model->inner;
    if (model->experts && index > model->dense_layers) {
        double expert = matrices * hidden * model->expert_inner;
        block.experts = expert * model->experts;
        block.chosen_experts = expert * model->chosen;
        block.perceptron = hidden * model->experts;
        block.kept_values += model->chosen * (hidden + (matrices - 1) * model->expert_inner);
        inner = model->shared_inner;
    }
    block.perceptron += matrices * hidden * inner;
    block.kept_values += (matrices - 1) * inner;
    return block;
}

double weft_block_parameters(const WeftBlock *block)
{
    return block->attention_in + block->attention_out + block->perceptron + block->experts +
           block->others;
}

double weft_block_flop(const WeftBlock *block)
{
    return block->attention_flop + 2 * (block->attention_in + block->attention_out +
                                        block->perceptron + block->chosen_experts);
}

static double sum_over_blocks(const WeftTransformer *model, double (*measure)(const WeftBlock *))
{
    double sum = 0;
    for (uint32_t i = 0; i < weft_block_count(model); i++) {
        WeftBlock block = weft_transformer_block(model, i);
        sum += measure(&block);
    }
    return sum;
}

double weft_transformer_parameters(const WeftTransformer *model)
{
    return sum_over_blocks(model, weft_block_parameters) -
           (model->is_tied ? (double)model->hidden * model->vocabulary : 0);
}

static double unchosen_experts(const WeftBlock *block)
{
    return block->experts - block->chosen_experts;
}

double weft_transformer_active_parameters(const WeftTransformer *model)
{
    return weft_transformer_parameters(model) - sum_over_blocks(model, unchosen_experts);
}

double weft_transformer_flop(const WeftTransformer *model)
{
    return 3 * sum_over_blocks(model, weft_block_flop);
}
