/* Which tables suit a fabric whose cables form a fat tree. */
#pragma once

#include "fabric/fabric.h"

/* "ftree" for a full tree, and "updn" for any other, or for what faults have left of one. NULL if
 * the fabric never was a tree. */
const char *weft_algorithm_for_tree(const WeftFabric *fabric);
