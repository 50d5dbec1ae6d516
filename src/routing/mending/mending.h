/* Keeps a generated fabric's own routing in use after faults. Time and memory grow with the ports:
 * nothing is stored for a pair of switches. */
#pragma once

#include "routing/routing.h"

/* Completes the routing of a remnant from the usual one of its intact fabric, and takes that over.
 * The usual routing is dor, dmodk, random, minimal or adaptive. */
void weft_mend(WeftRouting *routing, WeftRouting *usual);

/* What a routing with bypasses was mended from, or else the routing itself. A packet that comes
 * from a switch on one of its lanes, and has one candidate, takes that. */
const WeftRouting *weft_usual_routing(const WeftRouting *routing);
