/* Recognises a fat tree from its cables alone, whole or not. */
#pragma once

#include "fabric/fabric.h"

/* Ranks (see ranks.h) that put the tree's top on top; the caller frees them. `roots_path` may be
 * empty. Refuses a fabric in which a cable joins two switches of one level, or in which two leaves
 * have no switch above both. Hosts on upper switches may have no path under these ranks. */
uint64_t *weft_fat_tree_ranks(const WeftFabric *fabric, const char *roots_path, GError **error);
