/* Which of the machine's networks a class of traffic takes, and the algorithms that take the tree.
 */
#pragma once

#include "workload/in_switch/algorithm.h"

typedef enum {
    WEFT_BG_ON_TORUS,
    WEFT_BG_COLLECTIVE, /* the tree's first channel */
    WEFT_BG_TRANSFER,   /* its second */
    WEFT_BG_BARRIER,    /* the barrier network */
    WEFT_BG_USE_COUNT,
} WeftBgUse;

/* Of one class's settings. */
WeftBgUse weft_bg_use(const WeftSettings *settings);

/* Refuses settings of one class that contradict each other. */
bool weft_bg_check_use(const WeftSettings *settings, GError **error);

extern const WeftAlgorithm weft_bg_tree_allreduce, weft_bg_tree_broadcast, weft_bg_tree_barrier;
