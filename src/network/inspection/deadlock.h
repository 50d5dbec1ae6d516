/* Finds buffers that can never drain, even while the rest of the network still moves. */
#pragma once

#include "network/network.h"

/* A cycle of WeftChannel in which each one's buffer holds a packet that waits for the next, and can
 * never have it. NULL if there is none. */
GArray *weft_network_find_deadlock(const WeftNetwork *network);
