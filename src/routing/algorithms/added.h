/* Algorithms that a program has added through libweft. */
#pragma once

#include "routing/algorithms/algorithms.h"

#include <weft/weft.h>

/* What an added value of routing.algorithm means. */
typedef struct {
    const char *name;
    WeftRoutingFunction *function;
    void *data;
} WeftAddedRouting;

/* For settings whose routing.algorithm is such a value. */
WeftPrepareRouting weft_added_routing_prepare;

/* For a machine that keeps every packet on one lane. weft's own algorithms find their way without
 * lanes, but an added one may keep its state in them, and is refused if it has several. */
bool weft_check_lanes_can_go(const WeftRouting *routing, GError **error);
