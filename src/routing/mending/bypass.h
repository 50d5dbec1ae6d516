/* The way from a switch whose usual routes are broken to one whose are whole. */
#pragma once

#include "routing/mending/shapes.h"

/* The rest of a straight bypass that the packet is on, if there is any. */
bool weft_bypass_goes_on(const WeftMending *mending, const WeftRouteQuery *query, WeftHop *hop);

/* Lists the first hops of the best bypasses, each with the weight of traffic that it should get.
 * Returns how many: if the survival here is 0, at least one within a plane. */
size_t weft_list_bypasses(const WeftMending *mending, const WeftRouteQuery *query, float survival,
                          WeftHop *hops, float *weights);
