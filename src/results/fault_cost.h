/* What faults cost a run. */
#pragma once

#include "results/pooling.h"

/* `fault_cost`, for a result that has all its other fields; null if nothing failed. */
json_t *weft_fault_cost_to_json(const WeftTestbed *testbed, const WeftPooled *pooled,
                                WeftTime end_ps, json_t *document);
