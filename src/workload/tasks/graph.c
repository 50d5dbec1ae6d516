#include "workload/tasks/graph.h"

#include <inttypes.h>

void weft_communicator_clear(WeftCommunicator *communicator)
{
    g_free(communicator->ranks);
    g_free(communicator->groups);
}

void weft_task_graph_free(WeftTaskGraph *graph)
{
    for (uint32_t i = 0; i < graph->communicator_count; i++)
        weft_communicator_clear(&graph->communicators[i]);
    g_free(graph->stand_ins);
    g_aligned_free(graph->tasks);
    g_free(graph->first_task);
    g_aligned_free(graph->effects.first);
    g_aligned_free(graph->effects.edges);
    g_free(graph->prerequisite_counts);
    g_free(graph->positions);
    g_free(graph->communicators);
    g_free(graph->calls);
    g_free(graph->triggers);
    g_aligned_free(graph->waiters.first);
    g_aligned_free(graph->waiters.edges);
    g_free(graph->omissions);
    g_ptr_array_unref(graph->uneven_sizes);
    g_string_chunk_free(graph->strings);
    g_free(graph);
}

static void append_operation(GString *text, const WeftTask *task)
{
    static const char *const openings[] = { [WEFT_TASK_COMPUTE] = "computation",
                                            [WEFT_TASK_SEND] = "send to",
                                            [WEFT_TASK_RECEIVE] = "receive from",
                                            [WEFT_TASK_FLOW] = "flow to" };
    g_string_append(text, task->kind == WEFT_TASK_COLLECTIVE
                              ? weft_collective_name(task->collective)
                              : openings[task->kind]);
    if (task->kind == WEFT_TASK_COMPUTE || task->kind == WEFT_TASK_COLLECTIVE)
        return;
    if (task->peer == WEFT_ANY_SOURCE)
        g_string_append(text, " any rank");
    else
        g_string_append_printf(text, " %u", task->peer);
    if (task->tag == WEFT_ANY_TAG)
        g_string_append(text, " with any tag");
    else if (task->kind != WEFT_TASK_FLOW)
        g_string_append_printf(text, " with tag %" PRIu64, task->tag);
}

char *weft_task_describe(const WeftTask *task)
{
    GString *text = g_string_new(NULL);
    append_operation(text, task);
    if (task->communicator != WEFT_WORLD)
        g_string_append_printf(text, " on communicator %u", task->communicator);
    if (task->label && task->line)
        g_string_append_printf(text, " (%s, line %u)", task->label, task->line);
    else if (task->label)
        g_string_append_printf(text, " (%s)", task->label);
    else if (task->line)
        g_string_append_printf(text, " (line %u)", task->line);
    return g_string_free(text, false);
}
