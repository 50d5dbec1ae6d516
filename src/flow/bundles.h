/* Finds the cables that sprayed or adaptive routes must load alike. */
#pragma once

#include "scenario/flow_plan.h"

/* Whether each message of the class keeps to a few drawn paths, under a routing that `adapts` or
 * does not. */
static inline bool weft_keeps_to_paths(const WeftFlowClass *class, bool adapts)
{
    return class->draws.port || (!adapts && (class->draws.count > 0 || class->draws_by_message));
}

/* For each port, the first of its bundle. NULL if the routes tell the cables apart. */
uint32_t *weft_find_bundles(const WeftTestbed *testbed);
