/* What a result says about jobs. */
#pragma once

#include "results/outcome.h"

/* The value of `jobs`. Times are means over the seeds; the rest is the first seed's. */
json_t *weft_jobs_to_json(WeftOutcome *const *outcomes, size_t count);

void weft_warn_of_stopped_background(WeftOutcome *const *outcomes, size_t count, json_t *warnings);
