/* What each job would take with the network to itself. */
#pragma once

#include "results/outcome.h"

/* Runs each job again on the same hosts with every other class silent, and sets the outcome's
 * alone_ps. `threads` is as in WeftRunOptions. */
bool weft_time_jobs_alone(WeftOutcome *outcome, uint32_t threads, GError **error);
