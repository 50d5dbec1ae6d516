/* The parts of a result that only a trace or motif has. */
#pragma once

#include "results/outcome.h"

/* Adds `application`, and `point_to_point` to `messages`, for one class or, with WEFT_NONE, for
 * all. */
void weft_add_application(json_t *document, WeftOutcome *const *outcomes, size_t count,
                          uint32_t traffic_class);

void weft_warn_of_applications(const WeftOutcome *outcome, json_t *warnings);
