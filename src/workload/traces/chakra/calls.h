/* Makes a trace's process groups into communicators, and sees that their members agree. */
#pragma once

#include "workload/tasks/builder.h"

typedef struct WeftChakraCalls WeftChakraCalls;

/* If `is_lone`, the groups are one rank's, and every other rank gets groups of the same shape. */
WeftChakraCalls *weft_chakra_calls_new(WeftTaskBuilder *builder, uint32_t rank_count, bool is_lone);
void weft_chakra_calls_free(WeftChakraCalls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftChakraCalls, weft_chakra_calls_free)

/* Completes a collective task whose `bytes` are still the trace's comm_size. `members` is NULL for
 * all the ranks. One rank's collectives all come before the next's. */
bool weft_chakra_call(WeftChakraCalls *calls, WeftTask *task, const char *name,
                      const GArray *members, GError **error);
/* After the last: refuses a collective that some member of its group lacks. */
bool weft_chakra_check_calls(const WeftChakraCalls *calls, GError **error);
