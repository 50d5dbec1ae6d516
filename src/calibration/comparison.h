/* Measured times beside the predicted, as a result holds them. */
#pragma once

#include "calibration/trials.h"

/* Adds `fit` and `benchmarks`. `fitted` lists those that were, in their order. */
void weft_add_comparison(json_t *document, const WeftMeasured *measured, const GPtrArray *fitted,
                         const WeftTrials *trials);
