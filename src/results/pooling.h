/* The outcomes of several seeds as one. */
#pragma once

#include "results/outcome.h"

typedef struct {
    WeftTally latencies, responses;
    double ci95_ps;   /* NAN if there is no interval */
    double jitter_ps; /* within the seeds, without the spread between their means */
    bool is_of_flows, is_saturated;
    bool is_judged; /* the run has no job, and so a verdict */
    WeftDoubt doubt;
    bool ends;                     /* it is a job, or all the traffic of a run that has one */
    const WeftOutcome *deadlocked; /* the first, or NULL */
    bool has_stuck_ranks;          /* in any class */

    /* Sums over the measured windows. */
    double warmup_ps, length_ps;
    double accepted_bytes;
    double sendable_bytes; /* at the senders' full link rates */
    WeftNetworkCounts network;
    WeftTransportCounts transport;
    WeftTransportCounts jobs; /* the part of that which is not endless */
    double completion_ps;     /* of those */

    /* Sums over the whole runs. */
    WeftNetworkCounts all_network;
    WeftTransportCounts all_transport;
    uint64_t in_flight, events;
    double setup_s, wall_s;

    int64_t peak_rss_bytes; /* the highest */

    WeftOffered offered; /* the first seed's, but with the mean bound */
} WeftPooled;

/* One class of traffic, or all of them for WEFT_NONE. The caller frees it. */
WeftPooled *weft_pool_outcomes(WeftOutcome *const *outcomes, size_t count, uint32_t traffic_class);
