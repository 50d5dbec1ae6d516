/* The ways in which `rails` may go between nodes. */
#pragma once

#include "workload/algorithms/algorithms.h"

/* Gives the collective the index-th for its kind. Any other algorithm has one way. */
static inline bool take_rail_algorithm(WeftCollective *collective, size_t index)
{
    if (!g_str_equal(collective->algorithm->name, "rails") || collective->kind == WEFT_ALLTOALL)
        return index == 0;
    for (const WeftAlgorithm *const *at = weft_rail_algorithms; *at; at++)
        if ((*at)->kind == collective->kind && index-- == 0) {
            collective->rail_algorithm = *at;
            return true;
        }
    return false;
}
