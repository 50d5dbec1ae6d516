/* In a tree, each host gets a way down from one top switch, shared with as few other hosts as may
 * be. Paths that join it as early as they can then meet other hosts' only on their way up. */
#pragma once

#include "routing/tables/ways.h"

typedef struct WeftDescents WeftDescents;

/* NULL unless the fabric is a tree. */
WeftDescents *weft_descents_new(const WeftFabric *fabric);
void weft_descents_free(WeftDescents *descents);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDescents, weft_descents_free)

/* Chooses one for another host of the ways' target. Returns its ports, which the caller frees. */
GArray *weft_next_descent(WeftDescents *descents, const WeftWays *ways);
