#include "workload/training/layer.h"

typedef struct {
    WeftStreams *streams;
    const WeftTraining *training;
    WeftBlock block;
    WeftTaskPurpose purpose;
    bool is_forward; /* as a recomputation is too, for the backward purpose */
    double tokens;   /* the rank's share */
} Pass;

static void compute(const Pass *pass, double forward_flop_a_token)
{
    weft_streams_compute(pass->streams, pass->purpose,
                         (pass->is_forward ? 1 : 2) * forward_flop_a_token * pass->tokens);
}

static void exchange_now(const Pass *pass, WeftExchange exchange)
{
    weft_streams_await(pass->streams, weft_streams_start(pass->streams, exchange));
}

/* Overlapped, both are cut into pieces that follow each other closely, so the longer one decides.
 * Otherwise a gathering comes before the computation, and a reduction after it. */
static void compute_with(const Pass *pass, double flop_a_token, WeftExchange exchange,
                         WeftOverlap needed)
{
    if (pass->training->overlap >= needed) {
        uint32_t task = weft_streams_start(pass->streams, exchange);
        compute(pass, flop_a_token);
        weft_streams_await(pass->streams, task);
    } else if (exchange.kind == WEFT_ALLGATHER) {
        exchange_now(pass, exchange);
        compute(pass, flop_a_token);
    } else {
        compute(pass, flop_a_token);
        exchange_now(pass, exchange);
    }
}

/* By a matrix that the tensor group shares. */
static void multiply(const Pass *pass, double parameters, WeftCollectiveKind kind)
{
    const WeftTraining *training = pass->training;
    double values = pass->tokens * training->split.tensor * training->model.hidden;
    compute_with(pass, 2 * parameters,
                 (WeftExchange){ WEFT_TENSOR_GROUP, kind, values * WEFT_VALUE_BYTES },
                 WEFT_OVERLAP_ALL);
}

static void attend(const Pass *pass)
{
    const WeftTransformer *model = &pass->training->model;
    const WeftSplit *split = &pass->training->split;
    const WeftBlock *block = &pass->block;
    double keys = pass->tokens * split->context * MAX(model->key_heads, split->tensor) *
                  (model->key_width + model->value_width);
    WeftExchange exchange = { WEFT_CONTEXT_GROUP, WEFT_ALLGATHER, keys * WEFT_VALUE_BYTES };
    multiply(pass, pass->is_forward ? block->attention_in : block->attention_out, WEFT_ALLGATHER);
    if (pass->is_forward) {
        compute_with(pass, block->attention_flop, exchange, WEFT_OVERLAP_DATA);
    } else {
        compute_with(pass, block->attention_flop / 2, exchange, WEFT_OVERLAP_DATA);
        exchange.kind = WEFT_REDUCE_SCATTER;
        compute_with(pass, block->attention_flop / 2, exchange, WEFT_OVERLAP_DATA);
    }
    multiply(pass, pass->is_forward ? block->attention_out : block->attention_in,
             WEFT_REDUCE_SCATTER);
}

/* Tokens spread evenly over the experts, and go to each of theirs apart. */
static void consult_experts(const Pass *pass)
{
    const WeftTransformer *model = &pass->training->model;
    WeftExchange exchange = { WEFT_EXPERT_GROUP, WEFT_ALLTOALL,
                              pass->tokens * model->chosen * model->hidden * WEFT_VALUE_BYTES };
    exchange_now(pass, exchange);
    compute(pass, 2 * (pass->block.perceptron + pass->block.chosen_experts));
    exchange_now(pass, exchange);
}

static void feed_forward(const Pass *pass)
{
    if (pass->block.experts > 0 && pass->training->split.expert > 1) {
        consult_experts(pass);
        return;
    }
    double parameters = pass->block.perceptron + pass->block.chosen_experts;
    double first_share = pass->training->model.is_gated ? 2.0 / 3 : 0.5;
    double share = pass->is_forward ? first_share : 1 - first_share;
    multiply(pass, share * parameters, WEFT_ALLGATHER);
    multiply(pass, (1 - share) * parameters, WEFT_REDUCE_SCATTER);
}

void weft_pass_block(WeftStreams *streams, uint32_t index, bool is_forward)
{
    const WeftTraining *training = streams->training;
    Pass pass = { streams,
                  training,
                  weft_transformer_block(&training->model, index),
                  is_forward ? WEFT_FOR_FORWARD : WEFT_FOR_BACKWARD,
                  is_forward,
                  weft_rank_tokens(&training->model, &training->split) };
    if (index == 0 || index > training->model.layers) {
        bool gathers = (index > 0) == is_forward;
        multiply(&pass, pass.block.perceptron, gathers ? WEFT_ALLGATHER : WEFT_REDUCE_SCATTER);
        return;
    }
    if (is_forward || training->split.recomputes) {
        pass.is_forward = true;
        attend(&pass);
        feed_forward(&pass);
    }
    if (!is_forward) {
        pass.is_forward = false;
        feed_forward(&pass);
        attend(&pass);
    }
}
