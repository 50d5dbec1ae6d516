/* Whether the routes of a testbed can deadlock, known before it is run. */
#pragma once

#include "routing/analysis/check.h"
#include "scenario/description.h"

/* Whether every switch drops rather than make a sender wait, so that no routes can deadlock. */
bool weft_testbed_never_waits(const WeftTestbed *testbed);

/* Follows one of the testbed's routings, through the testbed's kinds of switches. `is_counted` is
 * as for weft_check_routes_among. */
WeftRouteCheck weft_testbed_check_routes(const WeftTestbed *testbed, const WeftRouting *routing,
                                         const bool *is_counted);

/* A cycle of WeftChannel, in words that the caller frees. */
char *weft_describe_cycle(const WeftFabric *fabric, const GArray *cycle);

/* Appends `can-deadlock`. `when` begins its message. */
void weft_add_cycle_finding(json_t *findings, const WeftTestbed *testbed,
                            const WeftRouting *routing, const GArray *cycle, const char *when);

/* A list of at most one warning, on the routes at the start and after each later fault. Routes
 * that are safe by construction are not followed. */
json_t *weft_deadlock_risk(const WeftTestbed *testbed);
