/* Gives each rank of a job its host: for collectives, motifs, traces and synthetic traffic alike.
 */
#pragma once

#include "workload/seats.h"

enum {
    WEFT_MOST_RANKS_A_HOST = 4096,
};

/* The hosts that jobs are placed on, one job after another. Any array may be NULL. */
typedef struct {
    const WeftFabric *fabric;
    const bool *is_cut_off;
    const bool *is_taken;    /* by other classes of traffic */
    const bool *is_withheld; /* from traffic that is not placed, which shares all the others */
} WeftHostPool;

/* Rank r is on hosts[r]. A host's ranks are consecutive. */
typedef struct {
    uint32_t rank_count, host_count; /* of one rail */
    uint32_t rail_count;             /* hosts of its node that a rank has */
    uint32_t *hosts;                 /* for one rail after another; the owner frees it */
    uint32_t *host_places; /* for each rank, which of the job's hosts it is on; likewise */
    WeftSeat *seats;       /* of each rank; likewise */
} WeftPlacement;

extern const WeftSetting weft_job_settings[];

/* Whether they describe a collective, a motif or a trace. */
bool weft_has_ranks(const WeftSettings *settings);
/* Whether some of those ranks would have to borrow an adapter, and so must be placed. */
bool weft_lacks_adapters(const WeftHostPool *pool, const WeftSettings *settings);
/* Whether job.ranks, job.ranks_per_host, job.placement, a trace or a motif is given, or a
 * collective runs on GPUs. */
bool weft_asks_for_placement(const WeftSettings *settings);
/* Whether the job takes the hosts that it lists, even those that others have. */
bool weft_placement_is_listed(const WeftSettings *settings);

/* Follows traffic.hosts and the job.* keys. `own_ranks` is the number that the workload itself has,
 * as a trace does; with 0 it is job.ranks, or else as many as the free hosts hold. If ranks have
 * several nics and there are nodes enough, they get up to as many hosts of a node. */
bool weft_place_ranks(WeftPlacement *placement, const WeftHostPool *pool,
                      const WeftSettings *settings, uint32_t own_ranks, uint32_t nic_count,
                      uint64_t seed, GError **error);
void weft_placement_clear(WeftPlacement *placement);
