/* Fits the parameters so that simulated trials take the measured times. */
#pragma once

#include "calibration/parameters.h"
#include "calibration/trials.h"

/* `benchmarks` lists the WeftBenchmark to fit, and the trials must have their uncalibrated times.
 * Without any, every parameter is held. */
bool weft_tune(const WeftSettings *given, const WeftTrials *trials, const GPtrArray *benchmarks,
               const WeftParameters *parameters, WeftProgress progress, WeftGuess *guess,
               GError **error);
