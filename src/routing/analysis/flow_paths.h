/* The load on links where each flow draws one path, and keeps to it. */
#pragma once

#include "routing/analysis/channel_load.h"
#include "routing/analysis/check.h"

/* Whether the demand has such flows, the routing gives them a choice, and there are few enough to
 * follow. So many flows as are too many come close to an even split. */
bool weft_flows_have_own_paths(const WeftRouting *routing, const WeftDemand *demand);

/* Adds to carried[] what each link carries at a load of 1. The demand is of one plane. */
void weft_load_flow_paths(const WeftRouting *routing, const WeftDemand *demand,
                          const double *bits_per_s, double *carried);

/* The same for one flow, its hosts' links included. */
void weft_load_drawn_flow(const WeftRouting *routing, const WeftFlowDraws *draws, WeftHostPair pair,
                          double amount, double *carried);

/* Replaces a complete check's even parts by the paths that the pairs draw, unless they are so many
 * that the two come close. */
void weft_count_drawn_paths(const WeftRouting *routing, const WeftFlowDraws *draws,
                            WeftRouteCheck *check);
