/* A task graph in motion, as a source of messages. */
#pragma once

#include "stats/tally.h"
#include "workload/source.h"
#include "workload/tasks/plan.h"

typedef struct WeftExecution WeftExecution;

/* The plan must outlive it. */
WeftExecution *weft_execution_new(const WeftTaskPlan *plan, WeftCarriage carriage,
                                  uint32_t host_count, uint32_t partition_count);
/* Before the run: begins the ranks on those hosts. */
void weft_execution_occupy(WeftExecution *execution, WeftHeldHosts held);
void weft_execution_free(WeftExecution *execution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftExecution, weft_execution_free)

WeftMessageSource weft_execution_source(WeftExecution *execution);

/* The rest is for a pause or the end of the run, and is collective: see engine/world.h. */

/* From now on no rank begins a further repeat. */
void weft_execution_stop(WeftExecution *execution);
/* Whether every rank has finished all its tasks. Eager messages may still be on their way. */
bool weft_execution_has_finished(const WeftExecution *execution);
/* The last computation or arrival so far, leaving out acknowledgements that led to nothing. */
WeftTime weft_execution_end_ps(const WeftExecution *execution);
/* Some host has been at work until then, or will be, whatever the network does. */
WeftTime weft_execution_planned_ps(const WeftExecution *execution);

typedef struct {
    uint64_t messages, bytes; /* of sends and flows, arrived whole */
    uint64_t collectives;
    WeftTally flow_times; /* of those between two hosts */
} WeftExecutionCounts;

void weft_execution_counts_add(WeftExecutionCounts *sum, const WeftExecutionCounts *counts);

typedef struct {
    double computing_ps, waiting_ps;
} WeftRankTimes;

typedef struct {
    WeftTime begin_ps, end_ps;
} WeftTaskSpan;

/* Of each task of a timed graph, in its latest repeat. The caller frees them. */
WeftTaskSpan *weft_execution_spans(const WeftExecution *execution);

typedef struct {
    WeftExecutionCounts counts;
    bool has_finished;
    uint32_t slowest_rank; /* the last to finish */
    WeftRankTimes mean, slowest;
} WeftExecutionTotals;

/* The caller frees them. */
WeftExecutionTotals *weft_execution_totals(const WeftExecution *execution);
