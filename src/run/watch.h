/* Runs a simulation through a window: for a given time in batches, or to the end of its jobs. */
#pragma once

#include "run/window.h"

bool weft_simulation_is_overspent(const WeftSimulation *simulation);

/* Runs on for length_ps, or until the simulation stops. While the network has not recovered from a
 * fault in the window, the length doubles, up to longest_ps. */
WeftWindow *weft_simulation_watch(WeftSimulation *simulation, WeftTime length_ps,
                                  WeftTime longest_ps);

/* The same, but measures nothing, and so spares the looks at every host and port. */
void weft_simulation_pass(WeftSimulation *simulation, WeftTime length_ps);

/* Runs to the end of the last job. */
WeftWindow *weft_simulation_finish(WeftSimulation *simulation);

/* From the job's start. NAN if it did not finish. */
double weft_job_time_ps(const WeftSimulation *simulation, const WeftWindow *window, uint32_t job);
