#include "workload/tasks/leftovers.h"

#include "workload/tasks/state.h"

#include <inttypes.h>

enum {
    MOST_OPERATIONS = 10
};

/* For each task, the trigger that it waits for, counted from 1. */
static uint32_t *find_triggers(const WeftTaskGraph *graph)
{
    uint32_t *triggers = g_new0(uint32_t, graph->task_count);
    for (uint32_t trigger = 0; trigger < graph->trigger_count; trigger++)
        for (uint32_t i = graph->waiters.first[trigger]; i < graph->waiters.first[trigger + 1]; i++)
            triggers[graph->waiters.edges[i].target] = trigger + 1;
    return triggers;
}

static char *describe(const WeftTask *task, const WeftTrigger *awaited)
{
    g_autofree char *operation = weft_task_describe(task);
    return awaited ? g_strdup_printf("%s, held by trigger %" PRIu64, operation, awaited->number)
                   : g_steal_pointer(&operation);
}

/* The `prerequisites` of a rank's tasks, from the process that runs it. */
static GArray *fetch_states(const WeftExecution *execution, uint32_t rank)
{
    const uint32_t *first = &execution->plan->graph->first_task[rank];
    GArray *states = g_array_new(false, false, sizeof(uint32_t));
    if (execution->hosts[execution->plan->hosts[rank]])
        g_array_append_vals(states, &execution->prerequisites[first[0]], first[1] - first[0]);
    weft_world_gather(execution->world, states);
    return states;
}

static WeftRankWait find_wait(const WeftExecution *execution, uint32_t rank, uint64_t repeat,
                              const uint32_t *triggers)
{
    const WeftTaskGraph *graph = execution->plan->graph;
    const WeftTaskHost *host = execution->hosts[execution->plan->hosts[rank]];
    g_autoptr(GArray) states = fetch_states(execution, rank);
    WeftRankWait wait = { .round = repeat + 1,
                          .operations = g_ptr_array_new_with_free_func(g_free) };
    for (uint32_t i = graph->first_task[rank]; i < graph->first_task[rank + 1]; i++) {
        const WeftTask *task = &graph->tasks[i];
        uint32_t state = g_array_index(states, uint32_t, i - graph->first_task[rank]);
        bool has_begun = state == WEFT_TASK_BEGUN;
        if (state == WEFT_TASK_FINISHED || (!has_begun && !triggers[i]))
            continue;
        if (has_begun && host)
            wait.missing += task->kind == WEFT_TASK_COLLECTIVE ? weft_participation_missing(host, i)
                                                               : task->kind == WEFT_TASK_RECEIVE;
        if (++wait.count <= MOST_OPERATIONS)
            g_ptr_array_add(wait.operations,
                            describe(task, has_begun ? NULL : &graph->triggers[triggers[i] - 1]));
    }
    weft_world_sum(execution->world, &wait.missing, sizeof wait.missing);
    return wait;
}

static void clear_wait(void *wait)
{
    g_ptr_array_unref(((WeftRankWait *)wait)->operations);
}

static int compare_receiving_hosts(const void *first, const void *second, void *context)
{
    const WeftTaskPlan *plan = context;
    uint32_t a = plan->hosts[plan->graph->tasks[*(const uint32_t *)first].peer];
    uint32_t b = plan->hosts[plan->graph->tasks[*(const uint32_t *)second].peer];
    return (a > b) - (a < b);
}

WeftLeftovers *weft_leftovers_new(const WeftExecution *execution, uint32_t most_ranks)
{
    const WeftTaskGraph *graph = execution->plan->graph;
    WeftLeftovers *left = g_new(WeftLeftovers, 1);
    *left = (WeftLeftovers){ .ranks = g_array_new(false, false, sizeof(uint32_t)),
                             .waits = g_array_new(false, false, sizeof(WeftRankWait)),
                             .unreceived = g_array_new(false, false, sizeof(uint32_t)) };
    g_array_set_clear_func(left->waits, clear_wait);
    g_autofree uint32_t *triggers = find_triggers(graph);
    g_autofree WeftRankState *ranks = weft_execution_all_ranks(execution);
    for (uint32_t rank = 0; rank < graph->rank_count; rank++) {
        if (ranks[rank].unfinished == 0 || ++left->rank_count > most_ranks)
            continue;
        WeftRankWait wait = find_wait(execution, rank, ranks[rank].repeat, triggers);
        g_array_append_val(left->ranks, rank);
        g_array_append_val(left->waits, wait);
    }
    for (uint32_t i = 0; i < execution->host_count; i++)
        if (execution->hosts[i])
            weft_matcher_list_unexpected(&execution->hosts[i]->matcher, left->unreceived);
    weft_world_gather(execution->world, left->unreceived);
    g_array_sort_with_data(left->unreceived, compare_receiving_hosts, (void *)execution->plan);
    return left;
}

void weft_leftovers_free(WeftLeftovers *leftovers)
{
    g_array_unref(leftovers->ranks);
    g_array_unref(leftovers->waits);
    g_array_unref(leftovers->unreceived);
    g_free(leftovers);
}
