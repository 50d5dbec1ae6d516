/* The reader of each format of trace, and what they share. */
#pragma once

#include "base/text.h"
#include "workload/tasks/builder.h"
#include "workload/traces/chakra/files.h"
#include "workload/traces/trace.h"

typedef struct {
    WeftTime unit_ps; /* of the times in a text; 0 for the format's own */
    double compute_scale;
    double teraflops; /* 0 if unknown */
    WeftOpenRanks ranks;
} WeftTraceOptions;

WeftTaskGraph *weft_read_goal(const WeftText *text, const WeftTraceOptions *options,
                              GError **error);
WeftTaskGraph *weft_read_matrix(const WeftText *text, const WeftTraceOptions *options,
                                GError **error);
WeftTaskGraph *weft_read_otf2(const char *anchor, const WeftTraceOptions *options, GError **error);
WeftTaskGraph *weft_read_chakra(const WeftChakraFiles *files, const WeftTraceOptions *options,
                                GError **error);

bool weft_trace_check_ranks(uint64_t rank_count, GError **error);
/* Call it before each task is added, with the number so far. */
bool weft_trace_check_room(uint64_t task_count, GError **error);
/* Rounds a time, or refuses one that is too long. */
bool weft_trace_time(double exact_ps, WeftTime *time_ps, GError **error);
