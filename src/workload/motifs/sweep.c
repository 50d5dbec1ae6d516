/* The wavefront of Koch, Baker and Alcouffe, "Solution of the first-order form of the 3-D discrete
 * ordinates equation on a massively parallel processor" (1992). */
#include "workload/motifs/rank_grid.h"
#include "workload/motifs/script.h"

enum {
    AXES = 2,
    CORNERS = 4,
};

typedef struct {
    WeftRankLayout grid;
    uint64_t blocks, bytes;
    WeftTime compute_ps;
} Sweep;

static void sweep_from(WeftScript *script, const Sweep *sweep, uint32_t corner)
{
    /* Each corner is next to the one before. */
    static const bool goes_up[CORNERS][AXES] = {
        { true, true }, { false, true }, { false, false }, { true, false }
    };
    uint32_t upstream[AXES], downstream[AXES];
    for (uint32_t i = 0; i < AXES; i++) {
        WeftAxisOfRanks axis = sweep->grid.axes[i];
        upstream[i] = weft_rank_beside(axis, script->rank, !goes_up[corner][i], false);
        downstream[i] = weft_rank_beside(axis, script->rank, goes_up[corner][i], false);
    }
    for (uint64_t tag = corner * sweep->blocks; tag < (corner + 1) * sweep->blocks; tag++) {
        for (uint32_t i = 0; i < AXES; i++)
            weft_script_receive(script, upstream[i], tag, sweep->bytes);
        weft_script_compute(script, sweep->compute_ps);
        for (uint32_t i = 0; i < AXES; i++)
            weft_script_send(script, downstream[i], tag, sweep->bytes);
    }
}

bool weft_motif_sweep(const WeftMotifInput *input, WeftTaskBuilder *builder, GError **error)
{
    WeftSettings *settings = input->settings;
    weft_settings_resolve(settings, "motif.size", "4KiB");
    weft_settings_resolve(settings, "motif.compute", "10us");
    Sweep sweep = { .blocks = weft_settings_count(settings, "motif.blocks"),
                    .bytes = weft_settings_bytes(settings, "motif.size"),
                    .compute_ps = weft_settings_time_ps(settings, "motif.compute") };
    double task_count = (2.0 * AXES + 1) * CORNERS * (double)sweep.blocks * input->rank_count;
    if (!weft_rank_grid(input, AXES, &sweep.grid, error) ||
        !weft_script_check_length(task_count, "motif.blocks or job.ranks", error))
        return false;
    for (uint32_t rank = 0; rank < input->rank_count; rank++) {
        WeftScript script = weft_script(builder, rank);
        for (uint32_t corner = 0; corner < CORNERS; corner++)
            sweep_from(&script, &sweep, corner);
    }
    return true;
}
