/* Times messages one by one, on a simulation of their own in which nothing else moves. */
#pragma once

#include "backend/message_log.h"
#include "scenario/description.h"

typedef struct WeftAlone WeftAlone;

/* If parts of the testbed fail or slow down during a run, its messages are timed on the intact
 * fabric. No bit is ever corrupted. */
WeftAlone *weft_alone_new(const WeftTestbed *testbed, double load, GError **error);
void weft_alone_free(WeftAlone *alone);

/* The one that it simulates. */
const WeftTestbed *weft_alone_testbed(const WeftAlone *alone);

/* Of a message like this. NAN if it never arrives. */
double weft_alone_time_ps(WeftAlone *alone, const WeftMessageNote *like);
