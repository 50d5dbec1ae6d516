/* Algorithms that a program has added through libweft. */
#pragma once

#include "routing/algorithms.h"

#include <weft/weft.h>

/* What an added value of routing.algorithm means. */
typedef struct {
    const char *name;
    WeftRoutingFunction *function;
    void *data;
} WeftAddedRouting;

/* For settings whose routing.algorithm is such a value. */
WeftPrepareRouting weft_added_routing_prepare;
