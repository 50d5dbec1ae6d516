/* Moves a simulation on, and pauses its engine for faults, timelines, progress and the end of jobs.
 */
#pragma once

#include "run/background.h"

/* With a watch, it stops short once the jobs are over. */
void weft_simulation_advance(WeftSimulation *simulation, WeftTime until_ps, WeftJobWatch *watch);

/* Looks for a deadlock even if the routing claims to have none. */
void weft_simulation_doubt_routing(WeftSimulation *simulation);

/* The work done so far. */
double weft_simulation_traversals(const WeftSimulation *simulation);

void weft_simulation_report_progress(const WeftSimulation *simulation, WeftTime now_ps);
