/* The values of a run's document, copied into the rows of tables. */
#pragma once

#include "results/json_path.h"

/* The main measures, as one flat object. */
json_t *weft_run_summary(json_t *run);
/* The path of one of those that a stored document does not have, or NULL. */
const char *weft_summary_lacks(json_t *run);

/* These add to a row what a sweep over faults shows, and what a simulated design does. */
void weft_summarize_faults(json_t *row, json_t *run);
void weft_summarize_design(json_t *row, json_t *run);
