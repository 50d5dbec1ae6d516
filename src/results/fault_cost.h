/* What faults cost a run. */
#pragma once

#include "results/pooling.h"

/* Lists what failed, and adds `fault_cost`: null if nothing did. */
void weft_add_fault_cost(json_t *document, const WeftOutcome *first, const WeftPooled *pooled);
