/* Runs a simulation through a window: for a given time in batches, or to the end of its jobs. */
#pragma once

#include "run/window.h"

bool weft_run_is_overspent(const WeftRun *run);

/* Runs on for length_ps, or until the simulation stops. While the network has not recovered from a
 * fault in the window, the length doubles, up to longest_ps. */
WeftWindow *weft_run_watch(WeftRun *run, WeftTime length_ps, WeftTime longest_ps);

/* The same, but measures nothing, and so spares the looks at every host and port. */
void weft_run_pass(WeftRun *run, WeftTime length_ps);

/* Runs to the end of the last job. */
WeftWindow *weft_run_finish(WeftRun *run);

/* From the job's start. NAN if it did not finish. */
double weft_job_time_ps(const WeftRun *run, const WeftWindow *window, uint32_t job);

/* Once all else is measured, in a run that watches its messages. Under endless traffic it runs on,
 * until the window's have finished or twice its length has passed. */
WeftMessageFates *weft_follow_messages(WeftRun *run, const WeftWindow *window);
