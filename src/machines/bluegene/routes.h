#pragma once

#include "routing/routing.h"

/* `whole` is the machine less its faults, and `outer` the user's intact grid. */
WeftRouting *weft_bg_route(const WeftFabric *whole, const WeftFabric *outer, WeftSettings *settings,
                           GError **error);
