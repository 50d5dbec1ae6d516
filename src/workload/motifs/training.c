/* A training step of given sizes and times, without a model, after Narayanan and others, "Efficient
 * large-scale language model training on GPU clusters using Megatron-LM" (2021). */
#include "workload/motifs/rank_grid.h"
#include "workload/motifs/script.h"

enum {
    SUBLAYERS = 2,     /* attention and the perceptron; each ends in an allreduce */
    BACKWARD_COST = 2, /* in forward passes */
    USUAL_STAGES = 4,
};

typedef struct {
    WeftAxisOfRanks tensor, data, pipeline;
    uint32_t layers; /* of a stage */
    uint32_t microbatches;
    bool is_gpipe;
    uint64_t activation_bytes, gradient_bytes; /* of a microbatch; of a rank */
    WeftTime forward_ps;                       /* of a layer at one rank */
    const uint32_t *tensor_groups;
} Training;

static uint32_t usual_stages(uint32_t tensor_groups, uint32_t layers)
{
    uint32_t stages = USUAL_STAGES;
    while (tensor_groups % stages != 0 || layers % stages != 0)
        stages--;
    return stages;
}

static bool refuse_degrees(const WeftMotifInput *input, uint32_t tensor, GError **error)
{
    return weft_refuse(error,
                       "motif.tensor x motif.pipeline x motif.data must make the job's %u ranks, "
                       "and %u x %s x %s cannot; change them or job.ranks",
                       input->rank_count, tensor,
                       weft_settings_text(input->settings, "motif.pipeline"),
                       weft_settings_text(input->settings, "motif.data"));
}

/* Tensor groups are runs of ranks, so that they lie inside nodes; stages lie furthest apart. */
static bool divide_ranks(const WeftMotifInput *input, Training *training, GError **error)
{
    WeftSettings *settings = input->settings;
    uint32_t tensor = weft_motif_count(settings, "motif.tensor"),
             data = weft_motif_count(settings, "motif.data");
    uint32_t stages = weft_motif_count(settings, "motif.pipeline"),
             layers = weft_motif_count(settings, "motif.layers");
    if (!tensor)
        tensor = data && stages ? MAX(input->rank_count / data / stages, 1) : input->ranks_per_node;
    uint32_t groups = input->rank_count / tensor;
    if (!stages)
        stages = data ? MAX(groups / data, 1) : usual_stages(groups, layers);
    if (!data)
        data = groups / stages;
    if ((double)tensor * stages * data != input->rank_count)
        return refuse_degrees(input, tensor, error);
    if (layers % stages != 0)
        return weft_refuse(error,
                           "motif.layers: %u layers do not divide among %u stages; change it or "
                           "motif.pipeline",
                           layers, stages);
    weft_settings_resolve(settings, "motif.tensor", weft_format_real(tensor).text);
    weft_settings_resolve(settings, "motif.pipeline", weft_format_real(stages).text);
    weft_settings_resolve(settings, "motif.data", weft_format_real(data).text);
    *training = (Training){
        { tensor, 1 }, { data, tensor }, { stages, tensor * data }, .layers = layers / stages
    };
    return true;
}

static void read_sizes(WeftSettings *settings, Training *training)
{
    weft_settings_resolve(settings, "motif.size", "256KiB");
    weft_settings_resolve(settings, "motif.compute", "100us");
    uint32_t tensor = training->tensor.side;
    training->microbatches = weft_motif_count(settings, "motif.microbatches");
    training->is_gpipe = g_str_equal(weft_settings_text(settings, "motif.schedule"), "gpipe");
    training->activation_bytes = weft_settings_bytes(settings, "motif.size");
    training->gradient_bytes =
        training->layers *
        weft_share_bytes(weft_settings_bytes(settings, "motif.gradients"), tensor);
    training->forward_ps = weft_settings_time_ps(settings, "motif.compute") / tensor;
}

static void pass(WeftScript *script, const Training *training, uint32_t microbatch, bool is_forward)
{
    uint32_t rank = script->rank;
    uint64_t bytes = weft_share_bytes(training->activation_bytes, training->tensor.side);
    weft_script_receive(script, weft_rank_beside(training->pipeline, rank, !is_forward, false),
                        microbatch, bytes);
    WeftTime time_ps = training->forward_ps * (is_forward ? 1 : BACKWARD_COST) / SUBLAYERS;
    for (uint32_t i = 0; i < SUBLAYERS * training->layers; i++) {
        weft_script_compute(script, time_ps);
        if (training->tensor.side > 1)
            weft_script_collective(script, WEFT_ALLREDUCE, training->tensor_groups[rank],
                                   training->activation_bytes);
    }
    weft_script_send(script, weft_rank_beside(training->pipeline, rank, is_forward, false),
                     microbatch, bytes);
}

/* The schedules differ only in how far a stage's forward passes run ahead of its backward ones. */
static void run_microbatches(WeftScript *script, const Training *training)
{
    uint32_t count = training->microbatches;
    uint32_t lead = training->is_gpipe
                        ? count
                        : training->pipeline.side - weft_place_on(training->pipeline, script->rank);
    for (uint32_t forward = 0, backward = 0; backward < count;)
        if (forward < MIN(count, backward + lead))
            pass(script, training, forward++, true);
        else
            pass(script, training, backward++, false);
}

bool weft_motif_training(const WeftMotifInput *input, WeftTaskBuilder *builder, GError **error)
{
    Training training = { 0 };
    weft_settings_resolve(input->settings, "motif.layers", "12");
    weft_settings_resolve(input->settings, "motif.microbatches", "4");
    if (!divide_ranks(input, &training, error))
        return false;
    read_sizes(input->settings, &training);
    double in_pass = 2 + 2.0 * SUBLAYERS * training.layers;
    if (!weft_script_check_length((2 * in_pass * training.microbatches + 1) * input->rank_count,
                                  "motif.layers, motif.microbatches or job.ranks", error))
        return false;
    g_autofree uint32_t *tensor_groups =
        weft_line_communicators(builder, training.tensor, input->rank_count);
    g_autofree uint32_t *data_groups =
        weft_line_communicators(builder, training.data, input->rank_count);
    training.tensor_groups = tensor_groups;
    for (uint32_t rank = 0; rank < input->rank_count; rank++) {
        WeftScript script = weft_script(builder, rank);
        run_microbatches(&script, &training);
        weft_script_collective(&script, WEFT_ALLREDUCE, data_groups[rank], training.gradient_bytes);
    }
    return true;
}
