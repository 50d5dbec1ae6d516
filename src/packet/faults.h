/* Runs the engine, and pauses it wherever a link slows down or new routes are due. */
#pragma once

#include "backend/measurements.h"

void weft_simulation_run(void *context, WeftTime from_ps, WeftTime until_ps);
WeftOutage weft_simulation_outage(const void *context);
