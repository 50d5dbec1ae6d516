#pragma once

#include "routing/tables/table.h"

/* On a small tree, one destination is a large share of a link, and those of several faults pile up.
 * This starts from a mended dmodk that serves every pair, and moves paths off the busiest links, as
 * a subnet manager would. NULL for a larger tree; otherwise the caller frees it. */
WeftTable *weft_even_out_small_tree(const WeftRouting *mended);
