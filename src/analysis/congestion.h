/* Where the routes of a fabric will congest, without simulating it. */
#pragma once

#include "routing/analysis/check.h"
#include "scenario/testbed.h"

/* What uniform traffic at full rate asks of the busiest link between switches, as a share of its
 * rate. 0 unless the check is complete. */
double weft_highest_link_load(const WeftTestbed *testbed, const WeftRouteCheck *check);

/* Adds the fields on paths, `bottlenecks`, `effective_bisection`, `leaf_sharing` and, if asked,
 * `links`. */
void weft_add_congestion(json_t *document, const WeftTestbed *testbed, const WeftRouteCheck *check,
                         bool lists_links);
