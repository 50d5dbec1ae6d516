/* A three-dimensional FFT in pencils: a transform along each axis, with transposes between. */
#include "workload/motifs/rank_grid.h"
#include "workload/motifs/script.h"

enum {
    TRANSPOSES = 2,
};

bool weft_motif_fft(const WeftMotifInput *input, WeftTaskBuilder *builder, GError **error)
{
    WeftSettings *settings = input->settings;
    WeftRankLayout grid;
    if (!weft_rank_grid(input, TRANSPOSES, &grid, error) ||
        !weft_script_check_length((2.0 * TRANSPOSES + 1) * input->rank_count, "job.ranks", error))
        return false;
    weft_settings_resolve(settings, "motif.size", "1MiB");
    weft_settings_resolve(settings, "motif.compute", "100us");
    uint64_t bytes = weft_settings_bytes(settings, "motif.size");
    WeftTime compute_ps = weft_settings_time_ps(settings, "motif.compute");
    g_autofree uint32_t *rows = weft_line_communicators(builder, grid.axes[0], input->rank_count);
    g_autofree uint32_t *columns =
        weft_line_communicators(builder, grid.axes[1], input->rank_count);
    for (uint32_t rank = 0; rank < input->rank_count; rank++) {
        WeftScript script = weft_script(builder, rank);
        for (uint32_t i = 0; i < TRANSPOSES; i++) {
            weft_script_compute(&script, compute_ps);
            weft_script_collective(&script, WEFT_ALLTOALL, (i == 0 ? rows : columns)[rank],
                                   weft_share_bytes(bytes, grid.axes[i].side));
        }
        weft_script_compute(&script, compute_ps);
    }
    return true;
}
