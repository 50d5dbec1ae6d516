/* What a job's pattern asks of each link, if every adapter were to send at the full rate. */
#pragma once

#include "analysis/jobs/job.h"
#include "routing/analysis/walk.h"

typedef struct {
    double *by_port;
    WeftHostPair lost; /* a pair without a route; its source is WEFT_NONE if all have one */
} WeftLoads;

void weft_loads_clear(WeftLoads *loads);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftLoads, weft_loads_clear)

/* Follows flows along the routes. It is costly to make, and serves any number of jobs. */
typedef struct WeftCarrier WeftCarrier;

WeftCarrier *weft_carrier_new(const WeftCluster *cluster);
void weft_carrier_free(WeftCarrier *carrier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftCarrier, weft_carrier_free)

/* Flows, candidates and ports looked at so far. */
double weft_carrier_work(const WeftCarrier *carrier);

typedef struct WeftJobPattern WeftJobPattern;
struct WeftJobPattern {
    const char *name;
    void (*send)(const WeftJobPattern *pattern, const WeftJob *job, WeftCarrier *carrier);
    const WeftDemand *demand;
};

/* On each rail, every node sends to the next. */
extern const WeftJobPattern weft_rings_pattern;
/* On each rail, every node sends evenly to all others. Data changes rail within its own node, as
 * under NCCL's PXN. */
extern const WeftJobPattern weft_all_to_all_pattern;
/* That of a run's traffic, whose hosts are its own. */
WeftJobPattern weft_demand_pattern(const char *name, const WeftDemand *demand);

WeftLoads weft_job_loads(WeftCarrier *carrier, const WeftJob *job, const WeftJobPattern *pattern);
