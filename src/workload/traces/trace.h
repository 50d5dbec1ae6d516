/* traffic.file: an application's trace, in any format, as a task graph. */
#pragma once

#include "workload/tasks/graph.h"

extern const WeftSetting weft_trace_settings[];

static inline bool weft_has_trace(const WeftSettings *settings)
{
    return *weft_settings_text(settings, "traffic.file") != '\0';
}

/* The file is read once for these settings and all their copies, which own the graph together. */
const WeftTaskGraph *weft_trace_graph(const WeftSettings *settings, GError **error);

/* The paths of the files that a trace consists of, in a fixed order. */
GPtrArray *weft_trace_files(const char *path);
