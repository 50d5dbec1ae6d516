/* traffic.file: an application's trace, in any format, as a task graph. */
#pragma once

#include "workload/tasks/graph.h"

extern const WeftSetting weft_trace_settings[];

static inline bool weft_has_trace(const WeftSettings *settings)
{
    return *weft_settings_text(settings, "traffic.file") != '\0';
}

/* For a trace of one rank that stands for all: how many there are to be. */
typedef struct {
    uint32_t asked;     /* job.ranks, or 0 */
    uint32_t available; /* on the free hosts, for a trace that does not tell */
} WeftOpenRanks;

bool weft_trace_stands_for_all(const WeftSettings *settings);
/* Only for such a trace. The caller owns the graph. */
WeftTaskGraph *weft_trace_graph_for_all(const WeftSettings *settings, WeftOpenRanks ranks,
                                        GError **error);

/* For any other. It is read once for these settings and all their copies, which own the graph
 * together. */
const WeftTaskGraph *weft_trace_graph(const WeftSettings *settings, GError **error);

/* The paths of the files that a trace consists of, in a fixed order. */
GPtrArray *weft_trace_files(const char *path);
