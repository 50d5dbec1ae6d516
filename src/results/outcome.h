/* What one run measured. */
#pragma once

#include "backend/measurements.h"
#include "results/depths.h"
#include "results/fates.h"
#include "results/window.h"
#include "scenario/description.h"
#include "stats/timeline.h"
#include "workload/training/step_times.h"

/* What a seed's testbed says of one class of traffic, or of all. */
typedef struct {
    double load, sender_bits_per_s;
    WeftBound bound;
} WeftOffered;

typedef struct {
    double time_ps, alone_ps; /* from its start; NAN if not known */
    WeftJobWaits waits;
} WeftJobOutcome;

/* A deadlock is an outcome too. */
typedef struct WeftOutcome {
    const WeftTestbed *testbed; /* for a later seed, it may be that of the first */
    double *bits_per_s;     /* its links' rates, or 0 for failed ones, if the seed drew faults */
    WeftSettings *settings; /* as its own testbed resolved them */
    double load;
    bool lists_links;
    WeftWindow *window;
    WeftMessageFates *messages; /* NULL unless they were followed */
    WeftDepths *depths;         /* NULL unless queues were sampled */
    WeftOffered all, classes[WEFT_MAX_CLASSES];

    /* Of the whole run. */
    WeftNetworkCounts network;
    WeftTransportCounts transport;
    WeftFinalState final;
    GArray *deadlock; /* a cycle of WeftChannel, or NULL */
    WeftTime end_ps;
    WeftTimeline delivered_bytes[WEFT_MAX_CLASSES];
    WeftJobOutcome jobs[WEFT_MAX_CLASSES];
    json_t *stuck[WEFT_MAX_CLASSES];      /* each class's ranks that never finished, or NULL */
    json_t *unreceived[WEFT_MAX_CLASSES]; /* its messages that found no receive, or NULL */
    WeftExecutionTotals *applications[WEFT_MAX_CLASSES]; /* NULL but for a trace or motif */
    /* NULL but for a model's training that has finished. */
    WeftStepTimes *steps[WEFT_MAX_CLASSES];

    const WeftWorld *world;
    uint32_t threads;
    double setup_s, wall_s;
    int64_t peak_rss_bytes; /* of the largest rank, so far */
} WeftOutcome;

void weft_outcome_free(WeftOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftOutcome, weft_outcome_free)
