/* A run's throughput over time. */
#pragma once

#include "results/outcome.h"

/* To the document, and to each of the `classes` that it lists. */
void weft_add_timelines(json_t *document, const WeftOutcome *outcome);
