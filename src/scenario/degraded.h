/* Links that work at a lower rate than their own. */
#pragma once

#include "network/parameters.h"
#include "scenario/damage.h"

typedef struct {
    WeftTime time_ps;
    uint32_t port;
    double bits_per_s;
} WeftSlowdown;

/* Lowers the rates of the links that are degraded from the start. Returns a WeftSlowdown for each
 * of the others, earliest first. */
GArray *weft_degrade_network(const WeftDamage *damage, WeftNetworkParameters *network,
                             GError **error);

/* A fabric with ports and link types of its own, and all else borrowed. */
typedef WeftFabric WeftRatedFabric;

/* The whole fabric at the start. If a link is degraded by then, all links state the rate that they
 * would have in a run. */
WeftRatedFabric *weft_rated_fabric_new(const WeftDamage *damage, const WeftSettings *settings,
                                       GError **error);
void weft_rated_fabric_free(WeftRatedFabric *fabric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRatedFabric, weft_rated_fabric_free)
