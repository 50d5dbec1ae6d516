/* What routing.algorithm=auto means on InfiniBand, and the lanes that a routing may take. */
#pragma once

#include "routing/routing.h"

/* Of the 15 data VLs, or of switch.lanes, for each VL that the traffic uses. */
uint32_t weft_ib_lanes_on_offer(const WeftSettings *settings);

/* For a fabric without routers. */
WeftRouting *weft_ib_route_subnet(const WeftFabric *fabric, const WeftSettings *settings,
                                  GError **error);

/* For subnets that are unplugged from their routers. */
WeftRouting *weft_ib_route_between_routers(const WeftFabric *fabric, const WeftSettings *settings,
                                           uint32_t most_lanes, GError **error);

/* A WeftMachine's `explain_routing`. */
const char *weft_ib_explain_routing(const WeftRouting *routing, const WeftSettings *settings);
