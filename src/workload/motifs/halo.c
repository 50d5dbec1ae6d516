/* A stencil: each rank swaps faces with its neighbours, and then computes. */
#include "workload/motifs/rank_grid.h"
#include "workload/motifs/script.h"

/* A message's tag is the direction in which it goes: on a ring of two, both have one peer. */
static void swap_faces(WeftScript *script, const WeftRankLayout *grid, bool wraps, uint64_t bytes)
{
    for (uint32_t way = 0; way < 2 * grid->count; way++) {
        WeftAxisOfRanks axis = grid->axes[way / 2];
        bool is_up = way % 2 == 0;
        weft_script_receive(script, weft_rank_beside(axis, script->rank, !is_up, wraps), way,
                            bytes);
        weft_script_send(script, weft_rank_beside(axis, script->rank, is_up, wraps), way, bytes);
    }
}

bool weft_motif_halo(const WeftMotifInput *input, WeftTaskBuilder *builder, GError **error)
{
    WeftSettings *settings = input->settings;
    uint32_t dimensions = weft_settings_is_auto(settings, "motif.dimensions")
                              ? 0
                              : (uint32_t)weft_settings_count(settings, "motif.dimensions");
    WeftRankLayout grid;
    if (!weft_rank_grid(input, dimensions, &grid, error) ||
        !weft_script_check_length((4.0 * grid.count + 1) * input->rank_count, "job.ranks", error))
        return false;
    weft_settings_resolve(settings, "motif.dimensions", weft_format_real(grid.count).text);
    weft_settings_resolve(settings, "motif.size", "64KiB");
    weft_settings_resolve(settings, "motif.compute", "100us");
    bool wraps = weft_settings_flag(settings, "motif.periodic");
    uint64_t bytes = weft_settings_bytes(settings, "motif.size");
    WeftTime compute_ps = weft_settings_time_ps(settings, "motif.compute");
    for (uint32_t rank = 0; rank < input->rank_count; rank++) {
        WeftScript script = weft_script(builder, rank);
        swap_faces(&script, &grid, wraps, bytes);
        weft_script_compute(&script, compute_ps);
    }
    return true;
}
