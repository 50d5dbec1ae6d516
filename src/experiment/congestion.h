/* Where the routes of a fabric will congest, without simulating it. */
#pragma once

#include "experiment/testbed.h"
#include "routing/check.h"

/* Adds the fields on paths, `bottlenecks`, `effective_bisection`, `leaf_sharing` and, if asked,
 * `links`. */
void weft_add_congestion(json_t *document, const WeftTestbed *testbed, const WeftRouteCheck *check,
                         bool lists_links);
