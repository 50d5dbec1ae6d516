/* What no routing can exceed on a tree: the cables that leave a leaf, a pod or any other subtree.
 */
#pragma once

#include "routing/analysis/channel_load.h"

/* The highest load that every such cut can carry, with the first link of the narrowest. Its
 * hops_mean is not set, and on what is no tree it is not known. The demand is of one plane. */
WeftBound weft_narrowest_tree_cut(const WeftFabric *fabric, const WeftDemand *demand,
                                  const double *bits_per_s);
