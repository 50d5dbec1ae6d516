/* Chooses, for one group of hosts after another, a shallow tree that keeps off the others'. */
#pragma once

#include "fabric/fabric.h"

/* Returns each switch's port to its parent, or WEFT_NONE, as weft_combining_tree_new takes them;
 * the caller frees it. `trees_at` counts the earlier trees on the cable of each port, and gains
 * this one. Hosts in different planes get no common root. */
uint32_t *weft_aggregation_up_ports(const WeftFabric *fabric, const uint32_t *hosts,
                                    uint32_t host_count, uint32_t *trees_at);
