#include "workload/motifs/motifs.h"

#include "config/declaring.h"
#include "workload/motifs/rank_grid.h"

#define MOST_BYTES 1e12

static WEFT_CHOICES(schedule_at, "1f1b", "gpipe");

const WeftSetting weft_motif_settings[] = {
    { "motif.size", WEFT_SETTING_SIZE, "auto", 1, MOST_BYTES, .is_per_class = true,
      .needs = "traffic.pattern=halo, sweep, fft or training",
      .help = "a halo's face (auto: 64KiB), a sweep's edge (4KiB), a rank's part of an FFT (1MiB), "
              "a microbatch's activations (256KiB)" },
    { "motif.compute", WEFT_SETTING_TIME, "auto", 0, 1e14, .is_per_class = true,
      .needs = "traffic.pattern=halo, sweep, fft or training",
      .help = "computation in a halo's step (auto: 100us), a sweep's block (10us), an FFT's axis "
              "(100us), a layer's forward pass (100us)" },
    { "motif.grid", WEFT_SETTING_TEXT, "auto", .check = weft_check_rank_grid, .is_per_class = true,
      .needs = "traffic.pattern=halo, sweep or fft",
      .help = "ranks along each side for halo, sweep and fft, as 8x4; auto: as even as can be" },
    { "motif.dimensions", WEFT_SETTING_COUNT, "auto", 2, WEFT_MOST_MOTIF_SIDES,
      .is_per_class = true, .needs = "traffic.pattern=halo",
      .help = "of a halo; auto: those of motif.grid, or 3" },
    { "motif.periodic", WEFT_SETTING_FLAG, "false", .is_per_class = true,
      .needs = "traffic.pattern=halo", .help = "whether a halo's grid wraps round" },
    { "motif.blocks", WEFT_SETTING_COUNT, "8", 1, 1e6, .is_per_class = true,
      .needs = "traffic.pattern=sweep",
      .help = "blocks that follow each other from each corner of a sweep" },
    { "motif.tensor", WEFT_SETTING_COUNT, "auto", 1, WEFT_MAX_RANKS, .is_per_class = true,
      .needs = "traffic.pattern=training",
      .help =
          "ranks that share each layer in training; auto: what suits motif.model, or a node's" },
    { "motif.pipeline", WEFT_SETTING_COUNT, "auto", 1, WEFT_MAX_RANKS, .is_per_class = true,
      .needs = "traffic.pattern=training",
      .help = "stages in training; auto: what the others leave, what suits motif.model, or the "
              "most up to 4" },
    { "motif.data", WEFT_SETTING_COUNT, "auto", 1, WEFT_MAX_RANKS, .is_per_class = true,
      .needs = "traffic.pattern=training",
      .help = "copies of the model in training; auto: as many as the ranks allow" },
    { "motif.layers", WEFT_SETTING_COUNT, "auto", 1, 1e5, .is_per_class = true,
      .former_initial = "12", .needs = "traffic.pattern=training",
      .help = "layers of the whole model in training; auto: motif.model's, or 12" },
    { "motif.gradients", WEFT_SETTING_SIZE, "1MiB", 1, MOST_BYTES, .is_per_class = true,
      .needs = "traffic.pattern=training",
      .help = "size of one whole layer's gradients in training" },
    { "motif.microbatches", WEFT_SETTING_COUNT, "auto", 1, 1e5, .is_per_class = true,
      .former_initial = "4", .needs = "traffic.pattern=training",
      .help = "microbatches through each pipeline in a training step; auto: one for each sequence, "
              "or without a model 4" },
    { "motif.schedule", WEFT_SETTING_CHOICE, "1f1b", .choices = schedule_at, .is_per_class = true,
      .needs = "traffic.pattern=training",
      .help = "forward and backward passes in turn, or all the forward ones first" },
    { 0 },
};

uint32_t weft_motif_count(const WeftSettings *settings, const char *key)
{
    return weft_settings_is_auto(settings, key) ? 0 : (uint32_t)weft_settings_count(settings, key);
}

static double product_of_degrees(const WeftSettings *settings)
{
    bool has_model = *weft_settings_text(settings, "motif.model");
    return (double)weft_motif_count(settings, "motif.tensor") *
           weft_motif_count(settings, "motif.pipeline") * weft_motif_count(settings, "motif.data") *
           (has_model ? MAX(weft_motif_count(settings, "motif.context"), 1) : 1);
}

uint32_t weft_motif_rank_count(WeftMotif *motif, const WeftSettings *settings)
{
    if (motif == weft_motif_paced_incast)
        return 0;
    double count =
        motif == weft_motif_training ? product_of_degrees(settings) : weft_rank_grid_size(settings);
    return (uint32_t)MIN(count, UINT32_MAX);
}

WeftTaskBuilder *weft_motif_builder(const WeftMotifInput *input)
{
    WeftTaskBuilder *builder = weft_task_builder_new(
        weft_settings_text(input->settings, "traffic.pattern"), input->rank_count);
    if (!weft_settings_is_auto(input->settings, "traffic.messages"))
        weft_task_builder_repeat(builder, weft_settings_count(input->settings, "traffic.messages"));
    return builder;
}

WeftTaskGraph *weft_motif_graph(WeftMotif *motif, const WeftMotifInput *input, GError **error)
{
    g_autoptr(WeftTaskBuilder) builder = weft_motif_builder(input);
    return motif(input, builder, error) ? weft_task_builder_finish(builder, error) : NULL;
}
