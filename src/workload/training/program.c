#include "workload/training/program.h"

#include "config/fidelity.h"
#include "workload/motifs/script.h"
#include "workload/training/layer.h"

enum {
    NORM_BYTES = 4,
    /* Without lockstep, more would take many minutes even as flows. */
    MOST_TASKS_APART = 20000000,
    MOST_TASKS_OF_PACKETS = 2000000,
};

/* The tasks for a block's dense parameters and for its experts; either may be WEFT_NONE. */
typedef struct {
    uint32_t dense, experts;
} Bucket;

typedef struct {
    WeftStreams *streams;
    const WeftTransformer *model;
    const WeftSplit *split;
    uint32_t stage;
    bool overlaps;
    Bucket *updates;         /* of each block: the gathering of its new weights */
    uint32_t prefetch_point; /* the computation before the latest block */
} Program;

/* It starts after that computation. */
static Bucket move_bucket(const Program *program, uint32_t index, WeftCollectiveKind kind,
                          uint32_t computation)
{
    WeftBlock block = weft_transformer_block(program->model, index);
    WeftHeld held = weft_held_parameters(&block, program->split);
    WeftExchange dense = { WEFT_DATA_GROUP, kind, held.dense * WEFT_VALUE_BYTES };
    WeftExchange experts = { WEFT_EXPERT_DATA_GROUP, kind, held.experts * WEFT_VALUE_BYTES };
    Bucket bucket = { .dense = weft_streams_prefetch(program->streams, dense, computation) };
    bucket.experts = weft_streams_prefetch(program->streams, experts, computation);
    return bucket;
}

static void await_bucket(const Program *program, Bucket bucket)
{
    weft_streams_await(program->streams, bucket.dense);
    weft_streams_await(program->streams, bucket.experts);
}

static Bucket reduce_gradients(const Program *program, uint32_t index)
{
    bool is_whole = program->split->sharding == WEFT_SHARD_NONE;
    return move_bucket(program, index, is_whole ? WEFT_ALLREDUCE : WEFT_REDUCE_SCATTER,
                       program->streams->latest);
}

static void for_each_block(Program *program, void (*visit)(Program *, uint32_t index))
{
    for (uint32_t chunk = 0; chunk < program->split->interleave; chunk++) {
        WeftBlockRange blocks =
            weft_chunk_blocks(program->model, program->split, program->stage, chunk);
        for (uint32_t i = blocks.first; i < blocks.end; i++)
            visit(program, i);
    }
}

static void gather_update(Program *program, uint32_t index)
{
    program->updates[index] = move_bucket(program, index, WEFT_ALLGATHER, WEFT_NONE);
}

static void reduce_at_end(Program *program, uint32_t index)
{
    reduce_gradients(program, index);
}

static void pass_block(Program *program, uint32_t index, uint32_t microbatch, bool is_forward)
{
    WeftStreams *streams = program->streams;
    WeftSharding sharding = program->split->sharding;
    if (sharding == WEFT_SHARD_WEIGHTS)
        await_bucket(program,
                     move_bucket(program, index, WEFT_ALLGATHER,
                                 program->overlaps ? program->prefetch_point : streams->latest));
    else if (sharding == WEFT_SHARD_OPTIMIZER && is_forward && microbatch == 0)
        await_bucket(program, program->updates[index]);
    program->prefetch_point = streams->latest;
    weft_pass_block(streams, index, is_forward);
    bool is_last = microbatch + 1 == program->split->microbatches;
    if (is_forward || !(sharding == WEFT_SHARD_WEIGHTS || (is_last && program->overlaps)))
        return;
    Bucket gradients = reduce_gradients(program, index);
    if (!program->overlaps)
        await_bucket(program, gradients);
}

/* Microbatches go through a chunk in runs of one for each stage. */
static void pass(Program *program, uint32_t number, bool is_forward)
{
    const WeftSplit *split = program->split;
    WeftStreams *streams = program->streams;
    uint32_t run = number / split->pipeline, turn = run % split->interleave;
    uint32_t microbatch = run / split->interleave * split->pipeline + number % split->pipeline;
    WeftBlockRange blocks = weft_chunk_blocks(program->model, split, program->stage,
                                              is_forward ? turn : split->interleave - 1 - turn);
    bool is_first = blocks.first == 0, is_last = blocks.end == weft_block_count(program->model);
    WeftExchange handover = { is_forward ? WEFT_TO_NEXT_STAGE : WEFT_TO_PREVIOUS_STAGE,
                              WEFT_BROADCAST, weft_activation_bytes(program->model, split) };
    if (!(is_forward ? is_first : is_last))
        weft_streams_await(streams, weft_streams_receive(streams, handover));
    for (uint32_t i = 0; i < blocks.end - blocks.first; i++)
        pass_block(program, is_forward ? blocks.first + i : blocks.end - 1 - i, microbatch,
                   is_forward);
    if (is_forward ? is_last : is_first)
        return;
    uint32_t send = weft_streams_start(streams, handover);
    if (!program->overlaps)
        weft_streams_await(streams, send);
}

/* The gradients' norm is summed towards the first stage and handed back, so all end together. */
static void agree_on_norm(const Program *program)
{
    WeftStreams *streams = program->streams;
    WeftExchange down = { WEFT_TO_PREVIOUS_STAGE, WEFT_BROADCAST, NORM_BYTES };
    WeftExchange up = { WEFT_TO_NEXT_STAGE, WEFT_BROADCAST, NORM_BYTES };
    bool has_next = program->stage + 1 < program->split->pipeline;
    weft_streams_drain(streams);
    if (has_next)
        weft_streams_await(streams, weft_streams_receive(streams, down));
    if (program->stage > 0) {
        weft_streams_start(streams, down);
        weft_streams_await(streams, weft_streams_receive(streams, up));
    }
    if (has_next)
        weft_streams_start(streams, up);
}

static void write_step(WeftStreams *streams)
{
    const WeftTraining *training = streams->training;
    const WeftSplit *split = &training->split;
    g_autofree Bucket *updates = g_new(Bucket, weft_block_count(&training->model));
    Program program = { streams,
                        &training->model,
                        split,
                        streams->rank / weft_stage_ranks(split),
                        training->overlap != WEFT_OVERLAP_NONE,
                        updates,
                        WEFT_NONE };
    if (split->sharding == WEFT_SHARD_OPTIMIZER)
        for_each_block(&program, gather_update);
    if (!program.overlaps)
        weft_streams_drain(streams);
    uint32_t count = split->microbatches * split->interleave;
    uint32_t lead = weft_passes_ahead(split, program.stage);
    for (uint32_t forward = 0, backward = 0; backward < count;)
        if (forward < MIN(count, backward + lead))
            pass(&program, forward++, true);
        else
            pass(&program, backward++, false);
    if (!program.overlaps && split->sharding != WEFT_SHARD_WEIGHTS)
        for_each_block(&program, reduce_at_end);
    agree_on_norm(&program);
}

static bool check_length(const WeftTraining *training, const WeftSettings *settings, GError **error)
{
    const WeftSplit *split = &training->split;
    double programs =
        !training->is_in_lockstep ? weft_stage_ranks(split) : 1 + (training->straggler_factor > 1);
    double tasks = programs * weft_block_count(&training->model) * split->microbatches *
                   (2 + split->recomputes) * WEFT_MOST_TASKS_A_BLOCK;
    if (!weft_asks_for_flows(settings) && tasks > MOST_TASKS_OF_PACKETS)
        return weft_refuse(error,
                           "a step of this model on %u GPUs is too long to follow packet by "
                           "packet; add run.fidelity=flow, which takes seconds",
                           training->rank_count);
    if (!training->is_in_lockstep && tasks > MOST_TASKS_APART)
        return weft_refuse(error,
                           "a step would have up to %.2g tasks without motif.lockstep; leave out "
                           "motif.lockstep=false and collective.algorithm=in-switch, or lower "
                           "motif.batch",
                           tasks);
    return weft_script_check_length(tasks, "motif.layers or motif.batch", error);
}

bool weft_write_programs(WeftTraining *training, const WeftMotifInput *input, GError **error)
{
    if (!check_length(training, input->settings, error))
        return false;
    g_autoptr(WeftTaskBuilder) builder = weft_motif_builder(input);
    weft_task_builder_time(builder);
    g_auto(WeftTrainingGroups) groups;
    weft_training_groups_init(&groups, training, input->seats, builder);
    /* Ranks come in order, so the builder's numbers are the graph's. */
    training->purposes = g_byte_array_new();
    for (uint32_t rank = 0; rank < training->rank_count; rank++) {
        if (groups.stand_ins[rank] != rank)
            continue;
        g_auto(WeftStreams) streams;
        weft_streams_init(&streams, training, &groups, builder, rank);
        write_step(&streams);
    }
    training->graph = weft_task_builder_finish(builder, error);
    return training->graph != NULL;
}
