/* Moves a run on, and pauses it for timelines, progress and the end of jobs. */
#pragma once

#include "run/background.h"

/* With a watch, it stops short once the jobs are over. */
void weft_run_advance(WeftRun *run, WeftTime until_ps, WeftJobWatch *watch);

/* Looks for a deadlock even if the routing claims to have none. */
void weft_run_doubt_routing(WeftRun *run);

/* The work done so far. */
double weft_run_traversals(const WeftRun *run);

void weft_run_report_progress(const WeftRun *run, WeftTime now_ps);
