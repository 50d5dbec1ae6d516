/* Fills forwarding tables so that the paths between hosts spread evenly over the links, and in a
 * tree so do those between any two leaves. */
#pragma once

#include "routing/tables/table.h"

/* With ranks (see ranks.h), paths go up and then down; with NULL, they are the shortest.
 *
 * Returns the strain: the lower, the better the spread, and 0 if nothing is left to gain. It is
 * infinite, and the error names them, if the ranks leave two hosts of one plane without a path. */
double weft_balance_table(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks,
                          GError **error);

/* The same, starting from a table that is filled with ways (see ways.h) under those ranks. */
double weft_rebalance_table(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks);

/* Puts an earlier copy back unless the table is clearly better, and frees the loser's ranks. */
void weft_keep_better_table(WeftTable *table, double strain, const WeftTable *earlier,
                            double earlier_strain, const WeftFabric *fabric);
