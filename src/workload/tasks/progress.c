#include "workload/tasks/state.h"

static void schedule(WeftTaskHost *host, WeftTime time_ps, WeftAgendaKind kind, uint32_t task)
{
    weft_agenda_add(&host->agenda, (WeftAgendaItem){ time_ps, kind, task, NULL });
}

static void make_ready(WeftTaskHost *host, uint32_t index)
{
    const WeftTask *task = &host->graph->tasks[index];
    WeftTime earliest_ps =
        task->kind == WEFT_TASK_FLOW ? host->execution->plan->start_ps + task->time_ps : 0;
    schedule(host, MAX(host->now_ps, earliest_ps), WEFT_AGENDA_BEGIN, index);
}

void weft_rank_begin(WeftTaskHost *host, uint32_t rank)
{
    const WeftTaskGraph *graph = host->graph;
    host->execution->ranks[rank].unfinished = graph->first_task[rank + 1] - graph->first_task[rank];
    for (uint32_t task = graph->first_task[rank]; task < graph->first_task[rank + 1]; task++) {
        host->execution->prerequisites[task] = graph->prerequisite_counts[task];
        if (graph->prerequisite_counts[task] == 0)
            make_ready(host, task);
    }
}

void weft_task_release(WeftTaskHost *host, uint32_t task)
{
    if (--host->execution->prerequisites[task] == 0)
        make_ready(host, task);
}

static void tell_waiter(WeftTaskHost *host, uint32_t place, WeftMailKind kind, uint32_t subject)
{
    const WeftTaskGraph *graph = host->graph;
    uint32_t rank = graph->tasks[graph->waiters.edges[place].target].rank;
    weft_mail_send(host, 0, host->execution->plan->hosts[rank], 0, kind, subject, 0);
}

void weft_task_affect(WeftTaskHost *host, uint32_t task, WeftEffect effect)
{
    const WeftEdges *effects = &host->graph->effects, *waiters = &host->graph->waiters;
    for (uint32_t i = effects->first[task]; i < effects->first[task + 1]; i++) {
        WeftEdge edge = effects->edges[i];
        if (edge.effect != effect)
            continue;
        if (weft_edge_releases(edge))
            weft_task_release(host, edge.target);
        else if (waiters->first[edge.target] < waiters->first[edge.target + 1])
            tell_waiter(host, waiters->first[edge.target], WEFT_MAIL_ACTIVATE, edge.target);
    }
}

void weft_trigger_activate(WeftTaskHost *host, uint32_t trigger)
{
    const WeftEdges *waiters = &host->graph->waiters;
    const WeftTrigger *rule = &host->graph->triggers[trigger];
    uint32_t count = ++host->execution->activations[trigger];
    uint32_t first = waiters->first[trigger], end = waiters->first[trigger + 1];
    if (rule->kind == WEFT_TRIGGER_MULTISHOT) {
        first += count - 1;
        end = MIN(end, first + 1);
    } else if (count != (rule->kind == WEFT_TRIGGER_BARRIER ? rule->count : 1)) {
        return;
    }
    for (uint32_t place = first; place < end; place++)
        tell_waiter(host, place, WEFT_MAIL_RELEASE, waiters->edges[place].target);
}

void weft_task_finish(WeftTaskHost *host, uint32_t task)
{
    uint32_t rank = host->graph->tasks[task].rank;
    WeftRankState *state = &host->execution->ranks[rank];
    host->execution->prerequisites[task] = WEFT_TASK_FINISHED;
    state->end_ps = host->now_ps;
    if (host->execution->spans)
        host->execution->spans[task].end_ps = host->now_ps;
    weft_task_affect(host, task, WEFT_FINISH_RELEASES);
    if (host->graph->trigger_count > 0)
        weft_task_affect(host, task, WEFT_FINISH_ACTIVATES);
    if (--state->unfinished == 0 && ++state->repeat < host->graph->repeats &&
        !host->execution->is_stopped)
        weft_rank_begin(host, rank);
}

static void note_begun(WeftTaskHost *host, uint32_t task)
{
    host->execution->prerequisites[task] = WEFT_TASK_BEGUN;
    if (host->execution->spans)
        host->execution->spans[task].begin_ps = host->now_ps;
    weft_task_affect(host, task, WEFT_START_RELEASES);
}

/* Time on several cpus at once counts once. */
static void compute(WeftTaskHost *host, uint32_t index)
{
    const WeftTask *task = &host->graph->tasks[index];
    WeftRankState *state = &host->execution->ranks[task->rank];
    WeftTime end_ps = host->now_ps + task->time_ps;
    if (end_ps > state->computing_until_ps) {
        state->computed_ps += end_ps - MAX(host->now_ps, state->computing_until_ps);
        state->computing_until_ps = end_ps;
    }
    note_begun(host, index);
    schedule(host, end_ps, WEFT_AGENDA_FINISH, index);
}

static WeftTime *cpu_free_ps(WeftTaskHost *host, const WeftTask *task)
{
    if (task->cpu == 0)
        return &host->execution->ranks[task->rank].first_cpu_free_ps;
    void *key = weft_pair_key(task->rank, task->cpu);
    WeftTime *free_ps = g_hash_table_lookup(weft_table(&host->cpus, g_free), key);
    if (!free_ps) {
        free_ps = g_new0(WeftTime, 1);
        g_hash_table_insert(host->cpus, key, free_ps);
    }
    return free_ps;
}

static void queue_for_cpu(WeftTaskHost *host, uint32_t index)
{
    const WeftTask *task = &host->graph->tasks[index];
    WeftTime *free_ps = cpu_free_ps(host, task), begin_ps = MAX(*free_ps, host->now_ps);
    *free_ps = begin_ps + task->time_ps;
    if (begin_ps > host->now_ps)
        schedule(host, begin_ps, WEFT_AGENDA_RESUME, index);
    else
        compute(host, index);
}

/* Each rank walks through its own stretch of the graph: too many for the processor to foresee. */
static void prefetch_ahead(const WeftTaskHost *host, uint32_t index)
{
    const WeftTaskGraph *graph = host->graph;
    uint32_t near = MIN(index + 4, graph->task_count), far = MIN(index + 12, graph->task_count);
    __builtin_prefetch(&graph->tasks[near]);
    __builtin_prefetch(&graph->effects.first[far]);
    __builtin_prefetch(&host->execution->prerequisites[far]);
    __builtin_prefetch(&graph->effects.edges[graph->effects.first[near]]);
}

static void begin(WeftTaskHost *host, uint32_t index)
{
    prefetch_ahead(host, index);
    host->latest_task = index;
    const WeftTask *task = &host->graph->tasks[index];
    if (task->kind == WEFT_TASK_COMPUTE && task->time_ps > 0) {
        queue_for_cpu(host, index);
        return;
    }
    note_begun(host, index);
    if (task->kind == WEFT_TASK_COMPUTE)
        weft_task_finish(host, index);
    else if (task->kind == WEFT_TASK_COLLECTIVE && weft_is_phased(host, index))
        weft_phased_begin(host, index);
    else if (task->kind == WEFT_TASK_COLLECTIVE &&
             host->execution->plan->collectives[task->call]->kernel)
        weft_kernel_begin(host, index);
    else if (task->kind == WEFT_TASK_COLLECTIVE)
        weft_participation_begin(host, index);
    else
        weft_protocol_begin(host, index);
}

void weft_host_catch_up(WeftTaskHost *host, WeftTime now_ps)
{
    while (weft_agenda_next_ps(&host->agenda) <= now_ps) {
        WeftAgendaItem item = weft_agenda_take(&host->agenda);
        host->now_ps = host->end_ps = item.time_ps;
        if (item.kind == WEFT_AGENDA_BEGIN)
            begin(host, item.number);
        else if (item.kind == WEFT_AGENDA_FINISH)
            weft_task_finish(host, item.number);
        else if (item.kind == WEFT_AGENDA_RESUME)
            compute(host, item.number);
        else if (item.kind == WEFT_AGENDA_POST)
            weft_mail_post(host, item.parcel);
        else
            weft_mail_receive_nearby(host, item.parcel);
    }
    host->now_ps = now_ps;
}
