/* Routes over subnets that routers join. A gateway is a router's cabled port. */
#pragma once

#include "routing/routing.h"

typedef struct WeftIbSubnets {
    /* The fabric with its routers unplugged, and a host in the place of each gateway. These follow
     * the real hosts. Switches and their ports keep their numbers. */
    WeftFabric *cut;
    WeftRouting *local; /* on that */

    /* A region is a subnet or a router. The subnets come first. */
    uint32_t subnet_count, region_count;
    uint32_t *region_of; /* each switch */

    uint32_t gateway_count;
    uint32_t *gateway_ports; /* rising */
    /* The gateways that lead on from a region to a subnet: from first_exit[subnet * region_count +
     * region] up to the next. */
    uint32_t *first_exit;
    GArray *exits;
    uint32_t most_routers; /* on a route between hosts */
} WeftIbSubnets;

/* A WeftMachine's `route`. Without routers it is weft_ib_route_subnet. */
WeftRouting *weft_ib_route(const WeftFabric *whole, const WeftFabric *outer, WeftSettings *settings,
                           GError **error);

/* NULL if there are no routers. */
static inline const WeftIbSubnets *weft_ib_subnets(const WeftRouting *routing)
{
    return routing->regions ? routing->state : NULL;
}

static inline uint32_t weft_ib_subnet_of_host(const WeftIbSubnets *subnets, uint32_t host)
{
    return subnets->region_of[weft_host_switch(subnets->cut, host)];
}

/* The gateway by which packets for a host leave a region, or WEFT_NONE if the host is in it. */
uint32_t weft_ib_exit(const WeftIbSubnets *subnets, uint32_t region, uint32_t destination);
