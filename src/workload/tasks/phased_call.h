/* What a backend may ask about a rank's `part`, which is a message WEFT_IN_PHASES. A part has no
 * bytes and is no message of the application's: the phases have those. It need not be `sent`. */
#pragma once

#include "workload/tasks/execution.h"

/* How many parts the call has. */
uint32_t weft_phased_rank_count(const WeftExecution *execution, const WeftMessage *part);
/* The same for those parts, and for no others of the execution that can be under way with them. */
uint64_t weft_phased_instance(const WeftMessage *part);
/* Calls for which this is equal have the same phases, for as long as the plan lives. */
const void *weft_phased_shape(const WeftExecution *execution, const WeftMessage *part);
/* Empties `phase`, which is from weft_phase_init, and fills it. False just past the last. A phase
 * may have no transfers and no cliques, and then takes no time. */
bool weft_phased_fill(const WeftExecution *execution, const WeftMessage *part, uint32_t index,
                      WeftPhase *phase);
