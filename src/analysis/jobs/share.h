/* A job's ranks wait for each other, so it runs at the share of full rate that its most loaded
 * link allows. Adaptive routing is taken to fill the cables of a bundle evenly. */
#pragma once

#include "analysis/jobs/loads.h"

/* Rounding must not make a cause of a link that is just full. */
static inline bool weft_is_less(double share, double other)
{
    return share < other * (1 - 1e-6);
}

/* The loads of a job, and optionally those of the others beside it. */
typedef struct {
    const double *own, *others;
} WeftDemands;

/* What the job meets in the busier way. 0 if it does not use the cable or the bundle. */
double weft_cable_load(const WeftCluster *cluster, uint32_t port, WeftDemands demands);
double weft_bundle_load(const WeftCluster *cluster, const WeftBundle *bundle, WeftDemands demands);

/* Of its live cables. `rates` is one of the cluster's two lists. */
double weft_bundle_rate(const WeftCluster *cluster, const WeftBundle *bundle, const double *rates);

/* The share that it allows, which may be above 1, or infinite. */
double weft_bundle_limit(const WeftCluster *cluster, const WeftBundle *bundle, const double *rates,
                         WeftDemands demands);

/* The share that all allow, at most 1. */
double weft_job_share(const WeftCluster *cluster, const WeftJob *job, const WeftLoads *loads,
                      const double *others);

/* Whether the node at a place in a job has no adapter that works. */
bool weft_is_stranded(const WeftJob *job, uint32_t place);
