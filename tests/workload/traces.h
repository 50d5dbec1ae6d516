/* Reading a trace in a test, and looking at its graph. */
#pragma once

#include "support/refusal.h"
#include "support/runs.h"
#include "workload/traces/trace.h"

/* They own the graph. `assignment` may be NULL. */
static inline WeftSettings *trace_settings(const char *path, const char *assignment)
{
    WeftSettings *settings = weft_settings_new();
    weft_settings_declare(settings, weft_trace_settings);
    assert_true(weft_settings_set(settings, "traffic.file", path, NULL));
    assert_true(!assignment || weft_settings_assign(settings, assignment, NULL));
    return settings;
}

static inline const WeftTaskGraph *graph_of(const WeftSettings *settings)
{
    g_autoptr(GError) error = NULL;
    const WeftTaskGraph *graph = weft_trace_graph(settings, &error);
    if (!graph)
        fail_msg("%s", error->message);
    return graph;
}

static inline const WeftTask *task_of(const WeftTaskGraph *graph, uint32_t rank, uint32_t index)
{
    assert_true(graph->first_task[rank] + index < graph->first_task[rank + 1]);
    return &graph->tasks[graph->first_task[rank] + index];
}

static inline uint64_t omitted(const WeftTaskGraph *graph, const char *part)
{
    for (uint32_t i = 0; i < graph->omission_count; i++)
        if (strstr(graph->omissions[i].what, part))
            return graph->omissions[i].count;
    return 0;
}

static inline void assert_trace_refused(const char *path, const char *cause)
{
    g_autoptr(WeftSettings) settings = trace_settings(path, NULL);
    assert_call_refused(weft_trace_graph(settings, &error), cause);
}

static inline double replay_ns(const char *path, const char *more)
{
    g_autoptr(json_t) result = run_json("run fattree:k=8,n=1 traffic.file=%s %s", path, more);
    return number_at(result, "completion_ns");
}
