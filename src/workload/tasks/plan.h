/* A task graph made ready for one fabric: where its ranks are, and how each collective is done. It
 * never changes, so simulations share it. */
#pragma once

#include "workload/nccl/sends.h"
#include "workload/tasks/graph.h"

typedef struct {
    const WeftTaskGraph *graph;
    const uint32_t *hosts; /* of each rank, for one rail after another */
    const WeftSeat *seats; /* of each rank; may be NULL */
    uint32_t rail_count;   /* 1 unless its maker has placed more; tasks run on the first */
    WeftTime start_ps;
    uint64_t seed;
    uint64_t eager_bytes;
    WeftNcclSends *nccl_sends;          /* NULL under MPI */
    const WeftCollective **collectives; /* of each call */
    /* False if the graph is one collective, whose messages have nothing to let past. */
    bool is_application;
    uint8_t wildcard_forms; /* a bit for each weft_wildcard_form that some receive has */

    WeftTaskGraph *own_graph;
    GHashTable *own_collectives; /* by WeftCall */
    uint32_t **communicator_hosts;
    WeftSeat **communicator_seats;
} WeftTaskPlan;

static inline uint32_t weft_rank_host(const WeftTaskPlan *plan, uint32_t rank, uint32_t nic)
{
    return plan->hosts[(size_t)(nic ? nic % plan->rail_count : 0) * plan->graph->rank_count + rank];
}

static inline uint32_t weft_rank_slot(const WeftTaskPlan *plan, uint32_t rank)
{
    return plan->seats ? plan->seats[rank].slot : 0;
}

extern const WeftSetting weft_mpi_settings[];

/* `world` is a collective of all the ranks, complete but for its kind, root, bytes and algorithm.
 * The graph, and what `world` points to, must outlive the plan. `machines_own` is as for
 * weft_collective_choose. */
WeftTaskPlan *weft_task_plan_new(const WeftTaskGraph *graph, const WeftCollective *world,
                                 const WeftAlgorithm *const *machines_own, WeftTime start_ps,
                                 GError **error);
/* Of one collective, round after round. It must outlive the plan. */
WeftTaskPlan *weft_task_plan_rounds(const WeftCollective *collective, uint64_t rounds,
                                    WeftTime start_ps);
/* Of WeftOmission: the graph's, and what this fabric adds to them. */
GArray *weft_task_plan_omissions(const WeftTaskPlan *plan);
void weft_task_plan_free(WeftTaskPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTaskPlan, weft_task_plan_free)
