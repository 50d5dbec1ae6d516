#include "workload/tasks/builder.h"

#include "base/memory.h"
#include "workload/tasks/checks.h"

enum {
    TASKS_FREED_AT_ONCE = 1 << 18,
};

typedef struct {
    uint32_t from;
    WeftEdge edge;
} Arc;

struct WeftTaskBuilder {
    WeftTaskGraph *graph;
    GArray *tasks, *effects, *waiters, *communicators, *triggers, *omissions;
};

WeftTaskBuilder *weft_task_builder_new(const char *origin, uint32_t rank_count)
{
    WeftTaskGraph *graph = g_new(WeftTaskGraph, 1);
    *graph = (WeftTaskGraph){ .rank_count = rank_count,
                              .repeats = 1,
                              .uneven_sizes = g_ptr_array_new_with_free_func(g_free),
                              .strings = g_string_chunk_new(4096) };
    graph->origin = g_string_chunk_insert(graph->strings, origin);
    WeftTaskBuilder *builder = g_new(WeftTaskBuilder, 1);
    *builder =
        (WeftTaskBuilder){ .graph = graph,
                           .tasks = g_array_new(false, false, sizeof(WeftTask)),
                           .effects = g_array_new(false, false, sizeof(Arc)),
                           .waiters = g_array_new(false, false, sizeof(Arc)),
                           .communicators = g_array_new(false, false, sizeof(WeftCommunicator)),
                           .triggers = g_array_new(false, false, sizeof(WeftTrigger)),
                           .omissions = g_array_new(false, false, sizeof(WeftOmission)) };
    WeftCommunicator world = { rank_count, .ranks = g_new(uint32_t, rank_count) };
    for (uint32_t i = 0; i < rank_count; i++)
        world.ranks[i] = i;
    g_array_append_val(builder->communicators, world);
    return builder;
}

void weft_task_builder_free(WeftTaskBuilder *builder)
{
    for (uint32_t i = 0; i < builder->communicators->len; i++)
        weft_communicator_clear(&g_array_index(builder->communicators, WeftCommunicator, i));
    g_clear_pointer(&builder->graph, weft_task_graph_free);
    g_array_unref(builder->tasks);
    g_array_unref(builder->effects);
    g_array_unref(builder->waiters);
    g_array_unref(builder->communicators);
    g_array_unref(builder->triggers);
    g_array_unref(builder->omissions);
    g_free(builder);
}

uint32_t weft_task_builder_add(WeftTaskBuilder *builder, const WeftTask *task)
{
    WeftTask own = *task;
    if (task->label)
        own.label = g_string_chunk_insert(builder->graph->strings, task->label);
    builder->graph->is_endless |= task->kind == WEFT_TASK_FLOW && task->bytes == WEFT_ENDLESS;
    if (task->kind == WEFT_TASK_SEND)
        builder->graph->last_nic = MAX(builder->graph->last_nic, task->nic);
    return g_array_append_val(builder->tasks, own)->len - 1;
}

static void add_arc(GArray *arcs, uint32_t from, WeftEffect effect, uint32_t target)
{
    Arc arc = { from, { target % WEFT_MAX_TASKS, effect } };
    g_array_append_val(arcs, arc);
}

void weft_task_builder_require(WeftTaskBuilder *builder, uint32_t task, WeftEdgeKind kind,
                               uint32_t prerequisite)
{
    add_arc(builder->effects, prerequisite,
            kind == WEFT_AFTER_START ? WEFT_START_RELEASES : WEFT_FINISH_RELEASES, task);
}

uint32_t weft_task_builder_communicator(WeftTaskBuilder *builder, const uint32_t *ranks,
                                        uint32_t size)
{
    WeftCommunicator communicator = { size, .ranks = g_memdup2(ranks, size * sizeof *ranks) };
    return g_array_append_val(builder->communicators, communicator)->len - 1;
}

uint32_t weft_task_builder_pair(WeftTaskBuilder *builder, uint32_t sender, uint32_t receiver)
{
    uint32_t number = weft_task_builder_communicator(builder, (uint32_t[]){ sender, receiver }, 2);
    g_array_index(builder->communicators, WeftCommunicator, number).is_pair = true;
    return number;
}

uint32_t weft_task_builder_crew(WeftTaskBuilder *builder, const uint32_t *ranks, uint32_t size,
                                const uint32_t *groups, uint32_t group_count)
{
    uint32_t number = weft_task_builder_communicator(builder, ranks, size);
    WeftCommunicator *crew = &g_array_index(builder->communicators, WeftCommunicator, number);
    crew->group_count = group_count;
    crew->groups = g_memdup2(groups, group_count * sizeof *groups);
    return number;
}

void weft_task_builder_stand_ins(WeftTaskBuilder *builder, const uint32_t *stand_ins)
{
    builder->graph->stand_ins =
        g_memdup2(stand_ins, builder->graph->rank_count * sizeof *stand_ins);
}

void weft_task_builder_time(WeftTaskBuilder *builder)
{
    builder->graph->is_timed = true;
}

uint32_t weft_task_builder_trigger(WeftTaskBuilder *builder, WeftTrigger trigger)
{
    return g_array_append_val(builder->triggers, trigger)->len - 1;
}

void weft_task_builder_await(WeftTaskBuilder *builder, uint32_t task, uint32_t trigger)
{
    add_arc(builder->waiters, trigger, WEFT_FINISH_RELEASES, task);
}

void weft_task_builder_activate(WeftTaskBuilder *builder, uint32_t task, WeftEffect when,
                                uint32_t trigger)
{
    add_arc(builder->effects, task, when, trigger);
}

void weft_task_builder_omit(WeftTaskBuilder *builder, const char *what, uint64_t count)
{
    if (count == 0)
        return;
    WeftOmission omission = { g_string_chunk_insert_const(builder->graph->strings, what), count };
    for (uint32_t i = 0; i < builder->omissions->len; i++) {
        WeftOmission *known = &g_array_index(builder->omissions, WeftOmission, i);
        if (known->what == omission.what) {
            known->count += count;
            return;
        }
    }
    g_array_append_val(builder->omissions, omission);
}

void weft_task_builder_repeat(WeftTaskBuilder *builder, uint64_t repeats)
{
    builder->graph->repeats = repeats;
}

static void *steal(GArray *array, uint32_t *count)
{
    *count = array->len;
    return g_array_steal(array, NULL);
}

/* Turns the sizes of `count` lists, held from first[1] on, into where each begins. Returns a copy,
 * for filling them. */
static uint32_t *lay_out(uint32_t *first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        first[i + 1] += first[i];
    return g_memdup2(first, (count + 1ul) * sizeof *first);
}

/* Returns each task's place in the order of ranks. */
static uint32_t *order_by_rank(WeftTaskGraph *graph, const WeftTask *unsorted)
{
    graph->first_task = g_new0(uint32_t, graph->rank_count + 1);
    for (uint32_t i = 0; i < graph->task_count; i++)
        graph->first_task[unsorted[i].rank + 1]++;
    g_autofree uint32_t *next = lay_out(graph->first_task, graph->rank_count);
    uint32_t *indexes = g_new(uint32_t, graph->task_count + 1);
    for (uint32_t i = 0; i < graph->task_count; i++)
        indexes[i] = next[unsorted[i].rank]++;
    return indexes;
}

/* Frees `unsorted` as it goes, so that tasks that are nearly in order are never held twice. */
static void move_tasks(WeftTaskGraph *graph, WeftTask *unsorted, const uint32_t *indexes)
{
    graph->tasks = weft_array_reserve(graph->task_count, sizeof(WeftTask));
    for (uint32_t i = graph->task_count; i-- > 0;) {
        graph->tasks[indexes[i]] = unsorted[i];
        if (i > 0 && i % TASKS_FREED_AT_ONCE == 0)
            unsorted = g_renew(WeftTask, unsorted, i);
    }
    g_free(unsorted);
}

/* Ranks come in order, so a peer's latest channel is this rank's if it is new enough. */
static void number_channels(WeftTaskGraph *graph)
{
    g_autofree uint32_t *latest = g_new0(uint32_t, graph->rank_count); /* counted from 1 */
    for (uint32_t rank = 0; rank < graph->rank_count; rank++) {
        uint32_t earlier = graph->channel_count;
        for (uint32_t i = graph->first_task[rank]; i < graph->first_task[rank + 1]; i++) {
            WeftTask *task = &graph->tasks[i];
            if (task->kind != WEFT_TASK_SEND)
                continue;
            if (latest[task->peer] <= earlier)
                latest[task->peer] = ++graph->channel_count;
            task->channel = latest[task->peer] - 1;
        }
    }
}

/* Also counts the prerequisites that the arcs make. */
static WeftEdges list_edges(WeftTaskGraph *graph, const GArray *arcs, uint32_t count,
                            const uint32_t *indexes)
{
    WeftEdges lists = { weft_array_new(count + 1, sizeof(uint32_t)),
                        weft_array_reserve(arcs->len, sizeof(WeftEdge)) };
    for (uint32_t i = 0; i < arcs->len; i++)
        lists.first[g_array_index(arcs, Arc, i).from + 1]++;
    g_autofree uint32_t *next = lay_out(lists.first, count);
    for (uint32_t i = 0; i < arcs->len; i++) {
        Arc arc = g_array_index(arcs, Arc, i);
        if (weft_edge_releases(arc.edge)) {
            arc.edge.target = indexes[arc.edge.target] % WEFT_MAX_TASKS;
            graph->prerequisite_counts[arc.edge.target]++;
        }
        lists.edges[next[arc.from]++] = arc.edge;
    }
    return lists;
}

WeftTaskGraph *weft_task_builder_finish(WeftTaskBuilder *builder, GError **error)
{
    WeftTaskGraph *graph = builder->graph;
    g_autofree WeftTask *unsorted = steal(builder->tasks, &graph->task_count);
    graph->communicators = steal(builder->communicators, &graph->communicator_count);
    graph->triggers = steal(builder->triggers, &graph->trigger_count);
    graph->omissions = steal(builder->omissions, &graph->omission_count);
    if (!weft_tasks_check_ranges(graph, unsorted, error))
        return NULL;

    g_autofree uint32_t *indexes = order_by_rank(graph, unsorted);
    move_tasks(graph, g_steal_pointer(&unsorted), indexes);
    number_channels(graph);
    for (uint32_t i = 0; i < builder->effects->len; i++) {
        Arc *arc = &g_array_index(builder->effects, Arc, i);
        arc->from = indexes[arc->from];
    }
    graph->prerequisite_counts = g_new0(uint32_t, graph->task_count + 1);
    graph->effects = list_edges(graph, builder->effects, graph->task_count, indexes);
    graph->waiters = list_edges(graph, builder->waiters, graph->trigger_count, indexes);
    if (!weft_tasks_match_collectives(graph, error) || !weft_tasks_check_cycles(graph, error))
        return NULL;
    return g_steal_pointer(&builder->graph);
}
