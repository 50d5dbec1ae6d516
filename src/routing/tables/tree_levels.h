/* The levels of a tree, whether generated or read, and however imperfect. */
#pragma once

#include "fabric/fabric.h"

/* For each switch: 0 at a leaf, and WEFT_NONE in a plane without hosts. A remnant has those of its
 * intact fabric. NULL for one switch, or for what is no tree. The caller frees it. */
uint32_t *weft_tree_levels(const WeftFabric *fabric);
