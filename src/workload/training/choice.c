#include "workload/training/choice.h"

#include "base/units.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_USUAL_CHUNKS = 8,
    MOST_MICROBATCHES = 100000,
    LEAST_STATE_BYTES = 16, /* of a parameter, however it is sharded */
};

/* Buffers and fragmentation take the rest. */
static const double usable_memory_share = 0.9;
/* About what a GPU computes while its adapter sends a byte, during a hop of a ring, and in a long
 * step of half a minute. */
static const double flop_a_byte = 1e4, flop_a_hop = 2.5e9, most_step_flop = 1.6e16;
/* Of the largest chunk, on average. Less even ones would hold each other up. */
static const double least_chunk_share = 0.9;

/* In the order of checking, so a later one has come nearer to working. */
typedef enum {
    WRONG_PRODUCT,
    WRONG_HEADS,
    WRONG_SEQUENCE,
    WRONG_EXPERTS,
    WRONG_EXPERT_RANKS,
    WRONG_CHUNKS,
    WRONG_BATCH,
    WRONG_INTERLEAVE,
    WRONG_MEMORY,
    SOUND,
} Verdict;

typedef struct {
    WeftSplit split;
    Verdict verdict;
    double cost; /* of a sound one; or the bytes, or the batch, that it would need */
} Candidate;

/* The model's own, or less on a few GPUs. */
static double usual_batch(const WeftSplitRequest *request)
{
    const WeftTransformer *model = request->model;
    double sequence_flop = weft_transformer_flop(model) * model->sequence;
    return ceil(fmin((double)model->step_tokens / model->sequence,
                     request->rank_count * exp2(floor(log2(most_step_flop / sequence_flop)))));
}

static void fill_batch(const WeftSplitRequest *request, WeftSplit *split)
{
    g_assert(split->data > 0);
    if (!split->microbatches && split->batch) {
        split->microbatches = (uint32_t)CLAMP(split->batch / split->data, 1, MOST_MICROBATCHES);
    } else if (!split->microbatches) {
        double wanted = fmin(usual_batch(request) / split->data, MOST_MICROBATCHES / 2.0);
        split->microbatches = (uint32_t)ceil(wanted / split->pipeline) * split->pipeline;
    }
    if (!split->batch)
        split->batch = (uint64_t)split->microbatches * split->data;
}

static uint32_t usual_interleave(const WeftTransformer *model, const WeftSplit *split)
{
    if (split->pipeline == 1 || split->is_gpipe || split->microbatches % split->pipeline != 0)
        return 1;
    uint32_t blocks = weft_block_count(model), nearly_even = 1;
    for (uint32_t each = MOST_USUAL_CHUNKS; each > 1; each--) {
        uint32_t chunks = split->pipeline * each;
        double mean = (double)blocks / chunks;
        if (model->layers % chunks == 0 || blocks % chunks == 0)
            return each;
        if (mean > 1 && mean >= least_chunk_share * ceil(mean))
            nearly_even = MAX(nearly_even, each);
    }
    return nearly_even;
}

static Verdict judge_counts(const WeftTransformer *model, const WeftSplit *split)
{
    if (model->heads % split->tensor != 0)
        return WRONG_HEADS;
    if (model->sequence % split->context != 0)
        return WRONG_SEQUENCE;
    if (MAX(model->experts, 1) % split->expert != 0)
        return WRONG_EXPERTS;
    if (weft_stage_ranks(split) % split->expert != 0)
        return WRONG_EXPERT_RANKS;
    if ((uint64_t)split->pipeline * split->interleave > weft_block_count(model))
        return WRONG_CHUNKS;
    if (split->batch % ((uint64_t)split->data * split->microbatches) != 0)
        return WRONG_BATCH;
    if (split->interleave > 1 &&
        (split->pipeline == 1 || split->microbatches % split->pipeline != 0))
        return WRONG_INTERLEAVE;
    return SOUND;
}

/* The time to send a GPU's weights or gradients once, over that of its computation in a step. */
static double data_share(const WeftSplitRequest *request, const WeftSplit *split)
{
    const WeftTransformer *model = request->model;
    /* The copies in a domain share the work of crossing the fabric. */
    double adapters = CLAMP((double)request->domain_ranks / split->tensor, 1, 8);
    double held = 0, flop = 0, hops = split->context * split->data - 1.0;
    for (uint32_t i = 0; i < weft_block_count(model); i++) {
        WeftBlock block = weft_transformer_block(model, i);
        WeftHeld own = weft_held_parameters(&block, split);
        held += own.dense + own.experts;
        flop += 3 * weft_block_flop(&block);
    }
    return (held * WEFT_VALUE_BYTES / adapters * flop_a_byte +
            weft_block_count(model) * hops * flop_a_hop) /
           (flop * weft_rank_tokens(model, split) * split->microbatches);
}

/* Roughly the share of a step that is lost. It only ranks splits, and reaches no result. */
static double rough_cost(const WeftSplitRequest *request, const WeftSplit *split)
{
    const WeftTransformer *model = request->model;
    uint32_t domain = request->domain_ranks;
    double cost = (split->pipeline - 1.0) / split->microbatches / split->interleave +
                  weft_split_imbalance(model, split) - 1 + (split->recomputes ? 1.0 / 3 : 0);
    cost +=
        0.005 * log2(split->tensor) + 0.05 * log2(split->context) + 0.01 * log2(split->pipeline);
    /* Narrow matrices hide less of their collectives. */
    cost += 0.002 * (split->tensor - 1) * pow(8192.0 / model->hidden, 2);
    if (domain % split->tensor != 0 || split->tensor > model->key_heads || split->tensor > 8)
        cost += split->tensor > domain ? 0.2 * split->tensor : 0.1;
    if (domain % split->expert != 0)
        cost += 0.3 + 0.1 * fmax(log2((double)split->expert / domain), 0);
    else if (model->experts)
        cost += 0.02 * log2((double)MIN(domain, model->experts) / split->expert);
    double share = data_share(request, split);
    cost += split->sharding == WEFT_SHARD_WEIGHTS
                ? 0.1 + fmax(3 * share * split->microbatches - 1, 0)
                : share;
    /* A batch far above the usual would hide any bubble, and harm the training. */
    return cost + 0.1 * fmax(log2((double)split->batch / usual_batch(request)), 0);
}

static void consider(const WeftSplitRequest *request, WeftSplit split, Candidate *best)
{
    Candidate own = { split, judge_counts(request->model, &split), 0 };
    if (own.verdict == WRONG_BATCH) {
        double unit = (double)split.data * MAX(request->given.microbatches, 1);
        own.cost = (floor((double)split.batch / unit) + 1) * unit;
    } else if (own.verdict == SOUND) {
        double bytes = weft_split_memory_bytes(request->model, &split);
        bool is_tight = bytes > usable_memory_share * request->memory_bytes;
        own.verdict = bytes > request->memory_bytes ? WRONG_MEMORY : SOUND;
        own.cost = own.verdict == SOUND ? rough_cost(request, &split) + 0.25 * is_tight : bytes;
    }
    if (own.verdict > best->verdict || (own.verdict == best->verdict && own.cost < best->cost))
        *best = own;
}

static void try_savings(const WeftSplitRequest *request, WeftSplit split, Candidate *best)
{
    for (int savings = 0; savings < 4; savings++) {
        if (!request->has_sharding)
            split.sharding = savings & 1 ? WEFT_SHARD_WEIGHTS : WEFT_SHARD_OPTIMIZER;
        if (!request->has_recomputation)
            split.recomputes = savings & 2;
        consider(request, split, best);
    }
}

static void try_experts(const WeftSplitRequest *request, WeftSplit split, Candidate *best)
{
    fill_batch(request, &split);
    if (!split.interleave)
        split.interleave = usual_interleave(request->model, &split);
    if (split.expert) {
        try_savings(request, split, best);
        return;
    }
    for (split.expert = 1; split.expert <= MAX(request->model->experts, 1); split.expert *= 2)
        try_savings(request, split, best);
}

/* The next way to split so many ranks: the given one alone, or else each divisor up to `most`. */
static uint32_t next_way(uint32_t way, uint32_t given, uint32_t ranks, uint32_t most)
{
    if (given)
        return way == 0 && ranks % given == 0 ? given : 0;
    while (++way <= MIN(most, ranks))
        if (ranks % way == 0)
            return way;
    return 0;
}

static Candidate search(const WeftSplitRequest *request)
{
    const WeftTransformer *model = request->model;
    const WeftSplit *given = &request->given;
    uint32_t ranks = request->rank_count, most_context = MAX(model->sequence / 1024, 1);
    Candidate best = { *given, WRONG_PRODUCT, 0 };
    for (uint32_t t = 0; (t = next_way(t, given->tensor, ranks, model->heads));)
        for (uint32_t c = 0; (c = next_way(c, given->context, ranks / t, most_context));)
            for (uint32_t p = 0;
                 (p = next_way(p, given->pipeline, ranks / t / c, weft_block_count(model)));) {
                WeftSplit split = *given;
                split.tensor = t;
                split.context = c;
                split.pipeline = p;
                split.data = ranks / t / c / p;
                if (!given->data || given->data == split.data)
                    try_experts(request, split, &best);
            }
    return best;
}

static WeftLabel show_way(uint32_t way)
{
    return way ? weft_label("%u", way) : weft_label("auto");
}

static char *describe_fault(const WeftSplitRequest *request, const Candidate *nearest)
{
    const WeftTransformer *model = request->model;
    const WeftSplit *split = &nearest->split;
    switch (nearest->verdict) {
    case WRONG_PRODUCT:
        return g_strdup_printf("motif.tensor x motif.context x motif.pipeline x motif.data must "
                               "make the job's %u ranks, and %s x %s x %s x %s cannot",
                               request->rank_count, show_way(split->tensor).text,
                               show_way(split->context).text, show_way(split->pipeline).text,
                               show_way(split->data).text);
    case WRONG_HEADS:
        return g_strdup_printf("motif.tensor: %u heads do not divide among %u ranks", model->heads,
                               split->tensor);
    case WRONG_SEQUENCE:
        return g_strdup_printf(
            "motif.context: a sequence of %u tokens does not divide among %u ranks",
            model->sequence, split->context);
    case WRONG_EXPERTS:
        return model->experts
                   ? g_strdup_printf("motif.expert: %u experts do not divide among %u ranks",
                                     model->experts, split->expert)
                   : g_strdup("motif.expert: the model has no experts");
    case WRONG_EXPERT_RANKS:
        return g_strdup_printf("motif.expert: a stage's %u ranks do not divide into groups of %u",
                               weft_stage_ranks(split), split->expert);
    case WRONG_CHUNKS:
        return g_strdup_printf("motif.pipeline: %u layers are too few for %u stages x "
                               "motif.interleave=%u",
                               model->layers, split->pipeline, split->interleave);
    case WRONG_BATCH:
        return g_strdup_printf("motif.batch: %" PRIu64 " sequences do not divide among %u copies "
                               "with equal microbatches; the next that does is %.0f",
                               split->batch, split->data, nearest->cost);
    case WRONG_INTERLEAVE:
        return g_strdup_printf("motif.interleave needs several stages, and microbatches in a "
                               "multiple of them; there are %u and %u",
                               split->pipeline, split->microbatches);
    default:
        return g_strdup_printf("the model does not fit: a GPU would need at least %s, and "
                               "motif.memory is %s",
                               weft_show_size(nearest->cost).text,
                               weft_show_size(request->memory_bytes).text);
    }
}

static char *describe_remedy(const WeftSplitRequest *request, const Candidate *nearest)
{
    WeftSplitRequest open = { request->model, request->rank_count, request->domain_ranks,
                              request->memory_bytes, .given.batch = request->given.batch };
    if (nearest->verdict == WRONG_BATCH)
        open.given.batch = (uint64_t)nearest->cost;
    Candidate other = search(&open);
    open.given.batch = 0;
    if (other.verdict != SOUND)
        other = search(&open);
    const WeftSplit *split = &other.split;
    double least_gpus = ceil(weft_transformer_parameters(request->model) * LEAST_STATE_BYTES /
                             request->memory_bytes);
    if (other.verdict != SOUND && least_gpus > request->rank_count)
        return g_strdup_printf(
            "Use more than %.0f GPUs, which the weights and the optimiser alone fill", least_gpus);
    if (other.verdict != SOUND)
        return g_strdup_printf("No split of %u GPUs fits; use more, a count with many divisors, or "
                               "a shorter motif.sequence",
                               request->rank_count);
    return g_strdup_printf(
        "This would work: motif.tensor=%u motif.context=%u motif.pipeline=%u motif.data=%u "
        "motif.expert=%u motif.batch=%" PRIu64 " motif.sharding=%s%s",
        split->tensor, split->context, split->pipeline, split->data, split->expert, split->batch,
        weft_sharding_name_at(split->sharding), split->recomputes ? " motif.recompute=true" : "");
}

bool weft_choose_split(const WeftSplitRequest *request, WeftSplit *split, GError **error)
{
    Candidate best = search(request);
    *split = best.split;
    if (best.verdict == SOUND)
        return true;
    g_autofree char *fault = describe_fault(request, &best),
                    *remedy = describe_remedy(request, &best);
    return weft_refuse(error, "%s. %s", fault, remedy);
}
