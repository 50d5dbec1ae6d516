/* Shortest paths on a HyperX or hypercube. */
#pragma once

#include "routing/routing.h"

/* Completes a routing: adaptive if it selects the least loaded hop, else in dimension order. */
void weft_hyperx_attach(WeftRouting *routing);
