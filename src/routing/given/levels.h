/* The service levels and SL-to-VL maps that go with given tables. */
#pragma once

#include "routing/given/tables.h"

/* Reads routing.service_levels and routing.sl2vl, if either is set, and sets the lane count. */
bool weft_read_service_levels(WeftRouting *routing, const WeftSettings *settings, GError **error);
