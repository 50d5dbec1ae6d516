/* What a result says about links. */
#pragma once

#include "results/outcome.h"

/* Adds `link_utilization`, `bottlenecks` and, if the outcomes ask for it, `links`. */
void weft_add_link_results(json_t *document, WeftOutcome *const *outcomes, size_t count);

/* The value of `drawing`. */
json_t *weft_draw_outcomes(WeftOutcome *const *outcomes, size_t count);

/* The first columns of a row of `links`. */
json_t *weft_link_ends_to_json(const WeftFabric *fabric, uint32_t port);

/* A cycle of WeftChannel as a list. */
json_t *weft_cycle_to_json(const WeftFabric *fabric, const GArray *cycle);

/* The value of `deadlock`, for an outcome that has one. `fabric` is the intact one, since each seed
 * may have drawn other faults. */
json_t *weft_deadlock_to_json(const WeftFabric *fabric, const WeftOutcome *outcome);
