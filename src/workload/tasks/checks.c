#include "workload/tasks/checks.h"

#include "base/error.h"
#include "base/pair_key.h"

static bool refuse_task(const WeftTaskGraph *graph, const WeftTask *task, const char *fault,
                        GError **error)
{
    WeftTask unplaced = *task;
    unplaced.line = 0;
    g_autofree char *operation = weft_task_describe(&unplaced);
    g_autofree char *place =
        task->line ? g_strdup_printf("%s:%u", graph->origin, task->line) : g_strdup(graph->origin);
    return weft_refuse(error, "%s: rank %u's %s %s", place, task->rank, operation, fault);
}

static const char *range_fault(const WeftTaskGraph *graph, const WeftTask *task)
{
    if (task->rank >= graph->rank_count)
        return "belongs to a rank that the workload does not have";
    if (task->communicator >= graph->communicator_count)
        return "names a communicator that is not defined";
    if (task->kind == WEFT_TASK_COLLECTIVE &&
        task->peer >= graph->communicators[task->communicator].size)
        return "has a root outside its communicator";
    if (task->peer >= graph->rank_count &&
        (task->kind != WEFT_TASK_RECEIVE || task->peer != WEFT_ANY_SOURCE))
        return "names a rank that the workload does not have";
    if (task->bytes > WEFT_MAX_TASK_BYTES &&
        (task->kind != WEFT_TASK_FLOW || task->bytes != WEFT_ENDLESS))
        return "is larger than the limit of 1 PiB";
    if (task->time_ps < 0 || task->time_ps > WEFT_MAX_TASK_PS)
        return "has a time outside the range from 0 to 1,000,000 s";
    return NULL;
}

bool weft_tasks_check_ranges(const WeftTaskGraph *graph, const WeftTask *tasks, GError **error)
{
    g_autofree double *computed_ps = g_new0(double, graph->rank_count);
    for (uint32_t i = 0; i < graph->task_count; i++) {
        const WeftTask *task = &tasks[i];
        const char *fault = range_fault(graph, task);
        if (fault)
            return refuse_task(graph, task, fault, error);
        if (task->kind != WEFT_TASK_COMPUTE)
            continue;
        computed_ps[task->rank] += (double)task->time_ps * (double)graph->repeats;
        if (computed_ps[task->rank] > (double)WEFT_MAX_TASK_PS)
            return refuse_task(graph, task, "takes the rank past the limit of 1,000,000 s", error);
    }
    return true;
}

/* One rank in one communicator. */
typedef struct {
    uint32_t position, call_count;
} Member;

typedef struct {
    GHashTable *members;      /* by communicator and rank */
    GHashTable *call_numbers; /* by communicator and order, from 1 */
    GArray *calls;
} Matching;

/* Lists a communicator's members when it is first used. */
static Member *member_of(const WeftTaskGraph *graph, GHashTable *members, const WeftTask *task)
{
    const WeftCommunicator *communicator = &graph->communicators[task->communicator];
    if (!g_hash_table_contains(members, weft_pair_key(task->communicator, communicator->ranks[0])))
        for (uint32_t i = 0; i < communicator->size; i++)
            g_hash_table_insert(members, weft_pair_key(task->communicator, communicator->ranks[i]),
                                g_memdup2(&(Member){ .position = i }, sizeof(Member)));
    return g_hash_table_lookup(members, weft_pair_key(task->communicator, task->rank));
}

static void note_uneven(WeftTaskGraph *graph, WeftCall *call, const WeftTask *task,
                        uint32_t position)
{
    if (!call->uneven) {
        call->uneven = g_new0(WeftRankBytes, graph->communicators[call->communicator].size);
        g_ptr_array_add(graph->uneven_sizes, call->uneven);
    }
    call->uneven[position] = (WeftRankBytes){ task->bytes, task->taken_bytes };
    bool counts_given = call->kind == WEFT_GATHER || call->kind == WEFT_ALLGATHER;
    call->bytes += counts_given ? task->bytes : task->taken_bytes;
}

static bool match_collective(WeftTaskGraph *graph, Matching *matching, uint32_t index,
                             GError **error)
{
    WeftTask *task = &graph->tasks[index];
    Member *member = member_of(graph, matching->members, task);
    if (!member)
        return refuse_task(graph, task, "is on a communicator that the rank is not in", error);
    void *key = weft_pair_key(task->communicator, member->call_count++);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(matching->call_numbers, key));
    if (number == 0) {
        WeftCall first = { task->collective, task->communicator, task->peer, 0, NULL };
        number = g_array_append_val(matching->calls, first)->len;
        g_hash_table_insert(matching->call_numbers, key, GUINT_TO_POINTER(number));
    }
    WeftCall *call = &g_array_index(matching->calls, WeftCall, number - 1);
    if (call->kind != task->collective || call->root != task->peer)
        return refuse_task(graph, task,
                           "differs in its kind or root from what other ranks call at that point",
                           error);
    if (task->is_uneven)
        note_uneven(graph, call, task, member->position);
    else
        call->bytes = MAX(call->bytes, task->bytes);
    task->call = number - 1;
    if (!graph->positions)
        graph->positions = g_new0(uint32_t, graph->task_count);
    graph->positions[index] = member->position;
    return true;
}

bool weft_tasks_match_collectives(WeftTaskGraph *graph, GError **error)
{
    g_autoptr(GHashTable) members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) call_numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(WeftCall));
    Matching matching = { members, call_numbers, calls };
    for (uint32_t i = 0; i < graph->task_count; i++)
        if (graph->tasks[i].kind == WEFT_TASK_COLLECTIVE &&
            !match_collective(graph, &matching, i, error))
            return false;
    graph->call_count = calls->len;
    graph->calls = g_array_steal(calls, NULL);
    return true;
}

/* A depth-first search, which meets a task that is still on its path only round a cycle. */
bool weft_tasks_check_cycles(const WeftTaskGraph *graph, GError **error)
{
    const WeftEdges *effects = &graph->effects;
    g_autofree uint32_t *next_edge = g_memdup2(effects->first, (graph->task_count + 1ul) * 4);
    g_autofree uint32_t *path = g_new(uint32_t, graph->task_count + 1);
    g_autofree bool *is_on_path = g_new0(bool, graph->task_count + 1);
    for (uint32_t start = 0; start < graph->task_count; start++) {
        path[0] = start;
        for (uint32_t depth = 1; depth > 0;) {
            uint32_t task = path[depth - 1];
            is_on_path[task] = next_edge[task] < effects->first[task + 1];
            if (!is_on_path[task]) {
                depth--;
                continue;
            }
            WeftEdge edge = effects->edges[next_edge[task]++];
            if (!weft_edge_releases(edge))
                continue;
            if (is_on_path[edge.target])
                return refuse_task(graph, &graph->tasks[edge.target],
                                   "waits for itself through a cycle of dependencies; remove one",
                                   error);
            path[depth++] = edge.target;
        }
    }
    return true;
}
