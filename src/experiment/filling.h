/* Warnings for a network that is still filling, which can hide an overload or pass for one. */
#pragma once

#include "experiment/run.h"

#define WEFT_MEASURED_TOO_EARLY "measured-too-early"

void weft_warn_of_filling(WeftOutcome *const *outcomes, size_t count, json_t *warnings);

/* That warning of a run's document, or NULL. Borrowed. */
json_t *weft_early_warning(json_t *run);

/* For a curve that has a run with that warning. Adds nothing unless the load is clearly too high.
 */
void weft_warn_of_high_saturation(double load, double bound, json_t *warnings);
