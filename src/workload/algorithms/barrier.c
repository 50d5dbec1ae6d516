/* Hensgen, Finkel and Manber, "Two algorithms for barrier synchronization" (1988). */
#include "workload/algorithms/algorithms.h"

static bool disseminate(const WeftCollective *collective, uint32_t rank, uint64_t index,
                        WeftStep *step)
{
    uint64_t stage = index / 2;
    if (stage >= weft_doublings(collective->rank_count))
        return false;
    uint32_t peer = (rank + (1u << stage)) % collective->rank_count;
    /* No backend carries an empty message. */
    *step = index % 2 ? weft_receive_step(stage, 1)
                      : weft_send_step(peer, stage, 0, MAX(collective->bytes, 1));
    step->reduces = true;
    return true;
}

const WeftAlgorithm weft_barrier_dissemination = { "dissemination", WEFT_BARRIER,
                                                   .step = disseminate };
