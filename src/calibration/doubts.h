/* What a user should know before believing a calibration. Each function adds to `warnings`. */
#pragma once

#include "calibration/trials.h"

/* Whether a benchmark is so much slower than the uncalibrated model that something else is wrong
 * than the model's costs. */
bool weft_is_far_below_fabric(const WeftTrials *trials, const WeftBenchmark *benchmark,
                              json_t *warnings);

/* `fitted` lists WeftBenchmark, whose trials have their calibrated times. */
void weft_doubt_fit(const WeftTrials *trials, const GPtrArray *fitted, double median_error,
                    json_t *warnings);
