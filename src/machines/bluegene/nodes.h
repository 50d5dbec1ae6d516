/* The machine's graph. It keeps the grid's numbers of switches, hosts and local ports. */
#pragma once

#include "config/settings.h"
#include "fabric/fabric.h"

WeftFabric *weft_bg_build(const WeftFabric *outer, const WeftSettings *settings, GError **error);

/* Without the tree, the barrier network and the I/O nodes. */
WeftFabric *weft_bg_build_torus(const WeftFabric *outer, const WeftSettings *settings,
                                GError **error);

/* The rate and delay of a torus link. */
WeftLinkType weft_bg_torus_link(const WeftSettings *settings);
