/* A testbed in motion: workload, transport and network put together. */
#pragma once

#include "network/inspection/waits.h"
#include "run/run.h"
#include "scenario/estimates.h"
#include "scenario/private.h"
#include "scenario/testbed.h"
#include "stats/timeline.h"
#include "workload/generator.h"
#include "workload/tasks/execution.h"

typedef struct {
    const WeftTestbed *testbed;
    double load;
    const WeftWorld *world;
    uint32_t threads;         /* in each rank */
    uint32_t partition_count; /* of all ranks */
    bool is_probe;
    /* Each class that is not silent has one or the other. */
    WeftGenerator *generators[WEFT_MAX_CLASSES];
    WeftExecution *executions[WEFT_MAX_CLASSES];
    WeftTransport *transport;
    WeftNetwork *network;
    void *machine_run;
    WeftAggregation *aggregation; /* NULL without groups that combine in switches */
    WeftTime now_ps;
    WeftTime origin_ps; /* when endless traffic began, and with it the warm-up */
    size_t reroutes;    /* so far */
    guint slowdowns;    /* of the testbed, that have happened */
    WeftTimeline delivered_bytes[WEFT_MAX_CLASSES]; /* empty in a probe */

    /* Once either is set, the simulation has stopped. */
    GArray *deadlock; /* a cycle of WeftChannel */
    GError *error;

    /* A window ends early, and is not judged, once the run has made this many. 0 for no limit. */
    double most_traversals;
    double traversals_per_ps; /* in the last batch */

    WeftProgress progress;
    WeftTime expected_end_ps; /* of jobs, the earliest possible */
    double expected_bytes;    /* of jobs */
    WeftTime stride_ps;       /* between looks at the progress; some timeline's step */
    double reported_traversals;
    double setup_s, wall_s;
} WeftSimulation;

WeftSimulation *weft_simulation_new(const WeftTestbed *testbed, double load,
                                    const WeftRunOptions *options);
void weft_simulation_free(WeftSimulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSimulation, weft_simulation_free)

static inline bool weft_simulation_has_stopped(const WeftSimulation *simulation)
{
    return simulation->deadlock || simulation->error;
}
