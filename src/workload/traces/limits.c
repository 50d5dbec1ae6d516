#include "base/memory.h"
#include "workload/traces/readers.h"

#include <inttypes.h>
#include <math.h>

enum {
    TASKS_A_CHECK = 1 << 16,
    PEAK_BYTES_A_TASK = 256, /* with its edges, in the reader, the builder and the graph at once */
};

bool weft_trace_check_ranks(uint64_t rank_count, GError **error)
{
    return (rank_count >= 1 && rank_count <= WEFT_MAX_RANKS) ||
           weft_refuse(error, "a trace has from 1 to %u ranks, not %" PRIu64, WEFT_MAX_RANKS,
                       rank_count);
}

bool weft_trace_check_room(uint64_t task_count, GError **error)
{
    uint64_t next = task_count + 1;
    if (next % TASKS_A_CHECK != 0)
        return true;
    if (next >= WEFT_MAX_TASKS)
        return weft_refuse(error, "a trace has fewer than %u operations", WEFT_MAX_TASKS);
    return weft_memory_check((double)next * PEAK_BYTES_A_TASK, "the trace up to here", error);
}

bool weft_trace_time(double exact_ps, WeftTime *time_ps, GError **error)
{
    if (exact_ps > (double)WEFT_MAX_TASK_PS)
        return weft_refuse(error, "a time of %g s is past the limit of %g s",
                           exact_ps / WEFT_PS_PER_S, (double)(WEFT_MAX_TASK_PS / WEFT_PS_PER_S));
    *time_ps = llround(exact_ps);
    return true;
}
