/* Pauses, marks, trims and drops, where packets cross shared buffers. */
#pragma once

#include "results/outcome.h"

/* A port's, summed over the seeds. */
WeftQueueCounts weft_pool_queue(WeftOutcome *const *outcomes, size_t count, uint32_t port);

json_t *weft_queue_counts_to_json(WeftQueueCounts counts);

/* The result's `ethernet`, if it has such counts. */
void weft_add_queue_results(json_t *document, WeftOutcome *const *outcomes, size_t count);
