/* A transformer's shape, and what follows from it: parameters, operations and kept values. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint32_t layers, hidden, vocabulary;
    uint32_t heads, key_heads;
    uint32_t key_width, value_width; /* of one head */
    /* Latent attention: the ranks of its projections, and the part of a key that all heads share.
     */
    uint32_t query_rank, key_rank, rotary_width;
    uint32_t inner;           /* of a dense layer's perceptron */
    uint32_t dense_layers;    /* that come before those with experts */
    uint32_t experts, chosen; /* in a layer; for a token */
    uint32_t expert_inner;    /* of each */
    uint32_t shared_inner;    /* of the experts that take every token, together */
    bool is_gated, is_tied;   /* a perceptron has three matrices; the head is the embedding */
    uint32_t sequence;        /* the usual one in training */
    uint32_t step_tokens;     /* likewise */
} WeftTransformer;

/* Block 0 is the embedding, then come the layers, and last the head. Matrices are counted in
 * parameters, each of which costs a token two operations on the way forward. */
typedef struct {
    double attention_in, attention_out;
    double attention_flop; /* of a token's scores and their sum, under a causal mask */
    double perceptron;     /* or the head's matrix: what every token passes, routers included */
    double experts, chosen_experts;
    double others;      /* which cost next to no operations */
    double kept_values; /* of a token, for the backward pass */
} WeftBlock;

const char *weft_transformer_name_at(size_t index);
/* By its name, or from a Hugging Face config.json. */
bool weft_transformer_open(const char *name_or_path, WeftTransformer *model, GError **error);

static inline uint32_t weft_block_count(const WeftTransformer *model)
{
    return model->layers + 2;
}

WeftBlock weft_transformer_block(const WeftTransformer *model, uint32_t index);
double weft_block_parameters(const WeftBlock *block);
/* For a token, forward. The way back costs twice as much. */
double weft_block_flop(const WeftBlock *block);

double weft_transformer_parameters(const WeftTransformer *model);
/* Those that one token uses. */
double weft_transformer_active_parameters(const WeftTransformer *model);
/* For a token, forward and back, without recomputation. */
double weft_transformer_flop(const WeftTransformer *model);
