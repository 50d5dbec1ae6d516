/* Keeps a generated fabric's own routing in use after faults. Time and memory grow with the ports:
 * nothing is stored for a pair of switches. */
#pragma once

#include "routing/routing.h"

/* Completes the routing of a remnant from the usual one of its intact fabric, and takes that over.
 * The usual routing is dor, dmodk, random, minimal or adaptive. */
void weft_mend(WeftRouting *routing, WeftRouting *usual);
