/* What routing.algorithm=auto means on Ethernet, and the lanes that it may have. */
#pragma once

#include "machines/machine.h"

/* Each is a WeftMachine's `route`. */
WeftRouting *weft_ethernet_route_flows(const WeftFabric *whole, const WeftFabric *outer,
                                       WeftSettings *settings, GError **error);
WeftRouting *weft_ethernet_route_packets(const WeftFabric *whole, const WeftFabric *outer,
                                         WeftSettings *settings, GError **error);

const char *weft_ethernet_explain_routing(const WeftRouting *routing, const WeftSettings *settings);
