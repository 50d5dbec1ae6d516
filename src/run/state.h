/* A run in motion: a backend's simulation, and what has been seen of it so far. */
#pragma once

#include "backend/backend.h"
#include "run/depths.h"
#include "run/messages.h"
#include "stats/timeline.h"

typedef struct {
    const WeftTestbed *testbed;
    const WeftSettings *settings;
    WeftTrafficMix mix;
    WeftRunOptions options; /* with the threads that each rank uses */
    WeftWorkload workload;
    const WeftBackend *backend;
    void *simulation;
    WeftTime now_ps;
    WeftTime origin_ps; /* when endless traffic began, and with it the warm-up */
    bool is_warming_up; /* so its windows are only trials */
    WeftTimeline delivered_bytes[WEFT_MAX_CLASSES]; /* empty in a probe */
    WeftMessageWatch *messages;                     /* NULL unless their slowdowns are wanted */
    WeftDepthWatch *depths;                         /* NULL unless queues are sampled */

    /* Once either is set, the simulation has stopped. */
    GArray *deadlock; /* a cycle of WeftChannel */
    GError *error;

    /* A window ends early, and is not judged, once the run has made this many. 0 for no limit. */
    double most_traversals;
    double traversals_per_ps; /* in the last batch */

    WeftTime expected_end_ps; /* of jobs, the earliest possible */
    double expected_bytes;    /* of jobs */
    WeftTime stride_ps;       /* between looks at the progress; some timeline's step */
    double reported_traversals;
    double setup_s, wall_s;
} WeftRun;

WeftRun *weft_run_new(const WeftTestbed *testbed, double load, const WeftRunOptions *options);
void weft_run_free(WeftRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRun, weft_run_free)

static inline bool weft_run_has_stopped(const WeftRun *run)
{
    return run->deadlock || run->error;
}
