/* Brings what hosts are about to need into the cache. A host's state has left it since its last
 * turn, and each rank walks through its own stretch of the graph. Each pass follows one more
 * pointer for all of the hosts, so that their misses overlap. */
#include "workload/tasks/state.h"

enum {
    TASKS_AHEAD = 4,
};

static bool is_for_matcher(const WeftEnvelope *envelope)
{
    return envelope && (envelope->kind == WEFT_MAIL_EAGER || envelope->kind == WEFT_MAIL_REQUEST);
}

static inline G_ALWAYS_INLINE void warm_near(const WeftExecution *execution, WeftVisit visit)
{
    const WeftTaskHost *host = execution->hosts[visit.host];
    const WeftTaskGraph *graph = host->graph;
    __builtin_prefetch(&execution->ranks[host->first_rank]);
    __builtin_prefetch(host->agenda.items);
    if (!execution->plan->is_application)
        return;
    uint32_t task = host->latest_task;
    weft_prefetch_all(&graph->tasks[task], TASKS_AHEAD * sizeof(WeftTask));
    weft_prefetch(&graph->effects.first[task], TASKS_AHEAD * sizeof(uint32_t));
    weft_prefetch(&execution->prerequisites[task], TASKS_AHEAD * sizeof(uint32_t));
    if (is_for_matcher(visit.envelope))
        weft_prefetch(&graph->tasks[visit.envelope->subject], sizeof(WeftTask));
}

static inline G_ALWAYS_INLINE void warm_far(const WeftExecution *execution, WeftVisit visit)
{
    const WeftTaskHost *host = execution->hosts[visit.host];
    const WeftTaskGraph *graph = host->graph;
    uint32_t task = host->latest_task;
    weft_prefetch(&graph->effects.edges[graph->effects.first[task]],
                  2 * TASKS_AHEAD * sizeof(WeftEdge));
    if (task + 1 < graph->task_count && graph->tasks[task + 1].kind == WEFT_TASK_SEND)
        __builtin_prefetch(&execution->sent[graph->tasks[task + 1].channel]);
    if (is_for_matcher(visit.envelope))
        __builtin_prefetch(&execution->presented[graph->tasks[visit.envelope->subject].channel]);
}

void weft_execution_foresee(void *context, const WeftVisit *visits, size_t count)
{
    const WeftExecution *execution = context;
    WeftTaskHost *const *hosts = execution->hosts;
    const WeftVisit *end = visits + count;
    for (const WeftVisit *visit = visits; visit < end; visit++)
        if (hosts[visit->host])
            weft_prefetch_all(hosts[visit->host], offsetof(WeftTaskHost, matcher.queues));
    for (const WeftVisit *visit = visits; visit < end; visit++) {
        const WeftTaskHost *host = hosts[visit->host];
        if (!host)
            continue;
        warm_near(execution, *visit);
        if (host->latest_participation)
            weft_participation_warm(host, visit->envelope);
    }
    for (const WeftVisit *visit = visits; visit < end; visit++) {
        const WeftTaskHost *host = hosts[visit->host];
        if (host && execution->plan->is_application)
            warm_far(execution, *visit);
        if (host && host->latest_participation && visit->envelope)
            weft_participation_warm_balance(host->latest_participation, visit->envelope);
    }
}
