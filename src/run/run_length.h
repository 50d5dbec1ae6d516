/* How long to warm up, and how long to measure. */
#pragma once

#include "run/window.h"

/* Runs a new simulation in ever longer windows until it is steady, plainly saturated, or out of
 * budget, or a fault is near. That is its warm-up. Returns how long a measurement must then last to
 * reach run.precision. The measurement is made afresh: stopping as soon as an interval looks narrow
 * would bias it. */
WeftTime weft_warm_up(WeftRun *run);

/* Warms up further, until a window of that length would have the next fault in its first third. */
void weft_approach_fault(WeftRun *run, WeftTime duration_ps);

/* Watches for steady_ps, or for as much longer as the faults to come and their recovery take. */
WeftWindow *weft_measure_through_faults(WeftRun *run, WeftTime steady_ps);
