/* The time that any message would take on the idle fabric, from simulating a few. */
#pragma once

#include "run/alone.h"

typedef struct WeftIdleTimes WeftIdleTimes;

WeftIdleTimes *weft_idle_times_new(const WeftTestbed *testbed, double load, GError **error);
void weft_idle_times_free(WeftIdleTimes *times);

/* NAN if it cannot be told, as for a message that switches combine. */
double weft_idle_time_ps(WeftIdleTimes *times, const WeftMessageNote *message);
