/* Bubble flow control (Carrion et al. 1997) on a routing's bubble lanes. A packet that stays on its
 * ring needs room for one full packet, and one that enters needs two, so no ring ever fills. Each
 * is charged as a full packet, or the free room could be scattered in pieces too small to use.
 *
 * A packet is undecided until its room is certain. So one that waits to enter is in no output's
 * queue and claims no credit, and through traffic passes it. */
#pragma once

#include "network/parameters.h"

/* Sets full_packet_bytes, unless a machine has, or says why the rule cannot hold. */
bool weft_bubble_settle(WeftNetworkParameters *parameters, uint64_t full_packet_bytes,
                        GError **error);
