/* An incast as MPI programs make it: the first rank takes the others' messages with blocking
 * receives, one after another, and a barrier ends the round. */
#include "workload/motifs/motifs.h"
#include "workload/motifs/script.h"
#include "workload/sizes.h"

enum {
    TASKS_A_RANK = 4,
};

bool weft_motif_paced_incast(const WeftMotifInput *input, WeftTaskBuilder *builder, GError **error)
{
    WeftSizes sizes;
    if (!weft_read_sizes(input->settings, &sizes, error) ||
        !weft_script_check_length((double)TASKS_A_RANK * input->rank_count, "job.ranks", error))
        return false;
    if (sizes.smallest_bytes != sizes.largest_bytes)
        return weft_refuse(error, "traffic.size: paced-incast needs one size, not a distribution");
    WeftScript root = weft_script(builder, 0);
    for (uint32_t rank = 1; rank < input->rank_count; rank++) {
        weft_script_block(
            &root, (WeftTask){ WEFT_TASK_RECEIVE, .peer = rank, .bytes = sizes.largest_bytes });
        WeftScript sender = weft_script(builder, rank);
        weft_script_block(&sender, (WeftTask){ WEFT_TASK_SEND, .bytes = sizes.largest_bytes });
        weft_script_collective(&sender, WEFT_BARRIER, WEFT_WORLD, WEFT_BARRIER_BYTES);
    }
    weft_script_collective(&root, WEFT_BARRIER, WEFT_WORLD, WEFT_BARRIER_BYTES);
    return true;
}
