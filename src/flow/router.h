/* Makes footprints from the candidates that the routing gives a switch. */
#pragma once

#include "flow/footprint.h"

typedef struct WeftRouter WeftRouter;

WeftRouter *weft_router_new(const WeftLinks *links, const WeftRoutedGraph *routed);
void weft_router_free(WeftRouter *router);
void weft_router_take_stage(WeftRouter *router, const WeftStage *stage);
const WeftRouting *weft_router_routing(const WeftRouter *router);

typedef struct {
    uint32_t source, destination; /* endpoints, but hosts for weft_route_crowd */
    uint32_t salt;
    double share;
} WeftPair;

/* Adds the pair's legs, by the links of their node if they share one. */
void weft_route_pair(WeftRouter *router, const WeftFlowClass *class, WeftPair pair,
                     WeftFootprint *footprint);
/* Adds those of the acknowledgements that the pair's traffic brings, if they are enough to count.
 */
void weft_route_acks(WeftRouter *router, const WeftFlowClass *class, WeftPair pair,
                     WeftFootprint *footprint);

/* The same for pairs that have one destination, at the cost of one where their ways meet. It draws
 * no paths, knows no nodes, and tries at most so many detours of each. */
void weft_route_crowd(WeftRouter *router, const WeftFlowClass *class, const WeftPair *pairs,
                      uint32_t count, uint32_t most_detours, WeftFootprint *footprint);

static inline bool weft_acks_count(const WeftFlowClass *class)
{
    return class->ack_share >= 0.005;
}
