/* A job's nodes, and the adapter that each uses on each rail. */
#pragma once

#include "analysis/jobs/cluster.h"

typedef struct {
    GArray *nodes; /* of indexes in the anatomy, rising */
    uint32_t rails;
    /* By node, then rail; WEFT_NONE where it sends nothing. A compute node that lacks an adapter
     * has another in its place, which so carries the traffic of two GPUs. */
    uint32_t *hosts;
} WeftJob;

/* `nodes` are copied. If `is_listed` is given, only the hosts that it marks take part. */
WeftJob weft_job_new(const WeftCluster *cluster, const GArray *nodes, const bool *is_listed);
void weft_job_clear(WeftJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftJob, weft_job_clear)

static inline uint32_t *weft_job_hosts(const WeftJob *job, uint32_t place)
{
    return &job->hosts[(size_t)place * job->rails];
}

/* The same job, where no adapter carries the traffic of one that is missing. */
WeftJob weft_job_without_loans(const WeftCluster *cluster, const WeftJob *job);

/* The share of full rate that a node's own adapters and cables allow. */
double weft_node_health(const WeftCluster *cluster, uint32_t node);

/* How many leaves it has hosts on; at level 1, how many pods. */
uint32_t weft_job_spread(const WeftCluster *cluster, const WeftJob *job, uint32_t level);
uint32_t weft_job_units(const WeftCluster *cluster, const WeftJob *job);
