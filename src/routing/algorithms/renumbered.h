/* Lends the routes of a generated fabric to another that is cabled alike. */
#pragma once

#include "routing/routing.h"

typedef struct WeftRenumbering WeftRenumbering;

/* NULL unless the fabric, as it was before any fault, has a twin. */
WeftRenumbering *weft_renumbering_new(const WeftFabric *fabric);
void weft_renumbering_free(WeftRenumbering *renumbering);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRenumbering, weft_renumbering_free)

/* The twin, with the same faults. */
const WeftFabric *weft_renumbered_fabric(const WeftRenumbering *renumbering);

/* Takes over both. The routing is one for weft_renumbered_fabric, and has no waypoints. */
WeftRouting *weft_renumbered_routing(WeftRenumbering *renumbering, WeftRouting *routing);
