/* What a result says about jobs. */
#pragma once

#include "results/outcome.h"

/* From the job's start. NAN if it did not finish. */
double weft_job_time_ps(const WeftSimulation *simulation, const WeftWindow *window, uint32_t job);

/* Fills in the outcome's `jobs`, all but their times alone. Collective. */
void weft_note_jobs(WeftOutcome *outcome, const WeftSimulation *simulation);

/* The value of `jobs`. Times are means over the seeds; the rest is the first seed's. */
json_t *weft_jobs_to_json(WeftOutcome *const *outcomes, size_t count);

void weft_warn_of_stopped_background(WeftOutcome *const *outcomes, size_t count, json_t *warnings);
