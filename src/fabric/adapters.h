/* Each node's adapters, rail by rail. A node with more than half of the usual number is taken to
 * lack the others; one with fewer is of another kind. */
#pragma once

#include "fabric/fabric.h"

typedef struct {
    /* For the lowest host of each node, an array of uint32_t: the host on each rail, or WEFT_NONE
     * where it lacks one. NULL for other hosts. */
    GPtrArray *rails;
    uint32_t commonest_rail_count; /* that of the nodes that hold the most hosts */
} WeftAdapters;

WeftAdapters weft_find_adapters(const WeftFabric *fabric);
void weft_adapters_clear(WeftAdapters *adapters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftAdapters, weft_adapters_clear)
