#include "workload/training/training.h"

#include "config/declaring.h"
#include "config/fidelity.h"
#include "fabric/node_kind.h"
#include "workload/in_switch/algorithm.h"
#include "workload/training/choice.h"
#include "workload/training/program.h"

#include <inttypes.h>

#define WITH_MODEL .is_per_class = true, .needs = "motif.model"
#define GIB 0x1p30

static WEFT_CHOICES(overlap_at, "none", "data", "all");

const WeftSetting weft_training_settings[] = {
    { "motif.model", WEFT_SETTING_PATH, "", .choices = weft_transformer_name_at,
      .is_per_class = true, .needs = "traffic.pattern=training",
      .help = "what to train: llama3-8b, llama3-70b, llama3-405b, mixtral-8x7b, deepseek-v3, or a "
              "Hugging Face config.json" },
    { "motif.sequence", WEFT_SETTING_COUNT, "auto", 1, 1 << 24, WITH_MODEL,
      .help = "tokens in a sequence; auto: the model's usual" },
    { "motif.batch", WEFT_SETTING_COUNT, "auto", 1, 1e9, WITH_MODEL,
      .help = "sequences in a step, over all copies; auto: near the model's usual" },
    { "motif.context", WEFT_SETTING_COUNT, "auto", 1, WEFT_MAX_RANKS, WITH_MODEL,
      .help = "tensor groups that share each sequence" },
    { "motif.expert", WEFT_SETTING_COUNT, "auto", 1, WEFT_MAX_RANKS, WITH_MODEL,
      .help = "ranks of a stage among which a layer's experts are dealt" },
    { "motif.interleave", WEFT_SETTING_COUNT, "auto", 1, 1e4, WITH_MODEL,
      .help = "chunks of layers on each stage; auto: the most up to 8 that are even" },
    { "motif.sharding", WEFT_SETTING_CHOICE, "auto", .choices = weft_sharding_name_at, WITH_MODEL,
      .help = "what the copies divide: the optimiser's state (ZeRO-1), or also weights (FSDP)" },
    { "motif.recompute", WEFT_SETTING_FLAG, "auto", WITH_MODEL,
      .help = "whether each layer's forward pass is repeated on the way back, to save memory" },
    { "motif.overlap", WEFT_SETTING_CHOICE, "all", .choices = overlap_at, WITH_MODEL,
      .help = "what goes on beside computation; data: all but the tensor groups' collectives" },
    { "motif.peak_tflops", WEFT_SETTING_REAL, "auto", 1e-3, 1e9, WITH_MODEL,
      .help = "a GPU's peak in TFLOP/s; auto: node.preset's in BF16, or an H100's" },
    { "motif.efficiency", WEFT_SETTING_REAL, "auto", 1e-3, 1, WITH_MODEL,
      .help = "share of its peak that a GPU reaches while it computes; auto: calibrated" },
    { "motif.memory", WEFT_SETTING_SIZE, "auto", 1, 1e15, WITH_MODEL,
      .help = "of a GPU; auto: node.preset's, or an H100's" },
    { "motif.straggler", WEFT_SETTING_REAL, "1", 1, 1000, WITH_MODEL,
      .help = "how many times as long one GPU takes to compute" },
    { "motif.straggler_rank", WEFT_SETTING_COUNT, "0", 0, WEFT_MAX_RANKS, WITH_MODEL,
      .help = "which GPU that is" },
    { "motif.lockstep", WEFT_SETTING_FLAG, "auto", WITH_MODEL,
      .help = "whether a stage's ranks keep in step, which is far faster; auto: under flows" },
    { 0 },
};

/* The efficiencies are calibrated, each on one run of docs/validation.md. */
static const WeftGpu gpus[] = {
    [WEFT_GPU_A100] = { "A100", .efficiency = 0.54, 80 * GIB },
    [WEFT_GPU_H100] = { "H100", 989e12, .efficiency = 0.53, 80 * GIB },
    [WEFT_GPU_B200] = { "B200", .efficiency = 0.46, 180 * GIB },
};

static void resolve_number(WeftSettings *settings, const char *key, double number)
{
    weft_settings_resolve(settings, key, weft_format_real(number).text);
}

static void resolve_count(WeftSettings *settings, const char *key, uint64_t count)
{
    weft_settings_resolve(settings, key, weft_label("%" PRIu64, count).text);
}

static void resolve_flag(WeftSettings *settings, const char *key, bool flag)
{
    weft_settings_resolve(settings, key, flag ? "true" : "false");
}

static WeftGpu read_gpu(WeftSettings *settings)
{
    const WeftNodePreset *preset = weft_node_preset(settings);
    WeftGpu usual = gpus[preset ? preset->gpu : WEFT_GPU_H100];
    double usual_peak = preset ? preset->peak_flop_per_s : usual.peak_flop_per_s;
    resolve_number(settings, "motif.peak_tflops", usual_peak / 1e12);
    resolve_number(settings, "motif.efficiency", usual.efficiency);
    weft_settings_resolve(settings, "motif.memory",
                          weft_format_size((uint64_t)usual.memory_bytes).text);
    double peak = weft_settings_real(settings, "motif.peak_tflops") * 1e12;
    double efficiency = weft_settings_real(settings, "motif.efficiency");
    return (WeftGpu){ peak == usual_peak ? usual.name : NULL,
                      peak,
                      efficiency,
                      (double)weft_settings_bytes(settings, "motif.memory"),
                      peak == usual_peak && efficiency == usual.efficiency,
                      !preset && peak == usual_peak };
}

static bool read_model(WeftSettings *settings, WeftTransformer *model, GError **error)
{
    static const char *const skeleton_keys[] = { "motif.size", "motif.compute", "motif.gradients" };
    for (size_t i = 0; i < G_N_ELEMENTS(skeleton_keys); i++)
        if (weft_settings_is_chosen(settings, skeleton_keys[i]))
            return weft_refuse(error, "%s follows from motif.model; leave one of them out",
                               skeleton_keys[i]);
    if (!weft_transformer_open(weft_settings_text(settings, "motif.model"), model, error)) {
        g_prefix_error(error, "motif.model: ");
        return false;
    }
    resolve_count(settings, "motif.layers", model->layers);
    resolve_count(settings, "motif.sequence", model->sequence);
    model->layers = weft_motif_count(settings, "motif.layers");
    model->sequence = weft_motif_count(settings, "motif.sequence");
    return true;
}

/* The ranks of the fullest domain, where those are consecutive. */
static uint32_t domain_ranks(const WeftMotifInput *input)
{
    uint32_t most = 1;
    for (uint32_t rank = 1, run = 1; rank < input->rank_count; rank++) {
        run = input->seats[rank].domain == input->seats[rank - 1].domain ? run + 1 : 1;
        most = MAX(most, run);
    }
    return most;
}

static WeftSplitRequest read_request(const WeftMotifInput *input, const WeftTraining *training)
{
    const WeftSettings *settings = input->settings;
    WeftSplitRequest request = {
        &training->model,
        input->rank_count,
        domain_ranks(input),
        training->gpu.memory_bytes,
        { .tensor = weft_motif_count(settings, "motif.tensor"),
          .context = weft_motif_count(settings, "motif.context"),
          .data = weft_motif_count(settings, "motif.data"),
          .pipeline = weft_motif_count(settings, "motif.pipeline"),
          .expert = weft_motif_count(settings, "motif.expert"),
          .interleave = weft_motif_count(settings, "motif.interleave"),
          .microbatches = weft_motif_count(settings, "motif.microbatches"),
          .batch = weft_motif_count(settings, "motif.batch"),
          .is_gpipe = g_str_equal(weft_settings_text(settings, "motif.schedule"), "gpipe") },
        .has_sharding = !weft_settings_is_auto(settings, "motif.sharding"),
        .has_recomputation = !weft_settings_is_auto(settings, "motif.recompute"),
    };
    if (request.has_sharding)
        request.given.sharding = (WeftSharding)weft_settings_choice(settings, "motif.sharding");
    request.given.recomputes =
        request.has_recomputation && weft_settings_flag(settings, "motif.recompute");
    return request;
}

static void resolve_split(WeftSettings *settings, const WeftSplit *split)
{
    resolve_count(settings, "motif.tensor", split->tensor);
    resolve_count(settings, "motif.context", split->context);
    resolve_count(settings, "motif.data", split->data);
    resolve_count(settings, "motif.pipeline", split->pipeline);
    resolve_count(settings, "motif.expert", split->expert);
    resolve_count(settings, "motif.interleave", split->interleave);
    resolve_count(settings, "motif.microbatches", split->microbatches);
    if (split->batch <= UINT64_C(1000000000))
        resolve_count(settings, "motif.batch", split->batch);
    weft_settings_resolve(settings, "motif.sharding", weft_sharding_name_at(split->sharding));
    resolve_flag(settings, "motif.recompute", split->recomputes);
}

/* motif.lockstep stays auto, so that a stored scenario can be run at the other fidelity. */
static bool read_pace(const WeftSettings *settings, WeftTraining *training, GError **error)
{
    training->overlap = (WeftOverlap)weft_settings_choice(settings, "motif.overlap");
    training->straggler_factor = weft_settings_real(settings, "motif.straggler");
    training->straggler_rank = weft_motif_count(settings, "motif.straggler_rank");
    if (training->straggler_rank >= training->rank_count)
        return weft_refuse(error, "motif.straggler_rank: the job's ranks run from 0 to %u",
                           training->rank_count - 1);
    bool reduces_in_switches =
        training->split.sharding == WEFT_SHARD_NONE && weft_asks_for_in_switch(settings);
    bool may_keep_step = weft_asks_for_flows(settings) && !reduces_in_switches;
    training->is_in_lockstep = weft_settings_is_auto(settings, "motif.lockstep")
                                   ? may_keep_step
                                   : weft_settings_flag(settings, "motif.lockstep");
    return may_keep_step || !training->is_in_lockstep ||
           weft_refuse(error, "motif.lockstep needs run.fidelity=flow, and no "
                              "collective.algorithm=in-switch");
}

WeftTraining *weft_training_new(const WeftMotifInput *input, GError **error)
{
    WeftSettings *settings = input->settings;
    g_autoptr(WeftTraining) training = g_new0(WeftTraining, 1);
    training->rank_count = input->rank_count;
    training->gpu = read_gpu(settings);
    if (!read_model(settings, &training->model, error))
        return NULL;
    WeftSplitRequest request = read_request(input, training);
    if (!weft_choose_split(&request, &training->split, error) ||
        !read_pace(settings, training, error))
        return NULL;
    resolve_split(settings, &training->split);
    return weft_write_programs(training, input, error) ? g_steal_pointer(&training) : NULL;
}

void weft_training_free(WeftTraining *training)
{
    g_clear_pointer(&training->graph, weft_task_graph_free);
    g_clear_pointer(&training->purposes, g_byte_array_unref);
    g_free(training);
}
