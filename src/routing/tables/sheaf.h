/* The paths of a table from one switch to the hosts of another, the target. In a job of a few
 * leaves, these are busy together, so they should share no link. */
#pragma once

#include "routing/tables/table.h"
#include "routing/tables/ways.h"

typedef struct WeftSheaf WeftSheaf;

WeftSheaf *weft_sheaf_new(const WeftFabric *fabric, WeftTable *table);
void weft_sheaf_free(WeftSheaf *sheaf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSheaf, weft_sheaf_free)

void weft_sheaf_aim(WeftSheaf *sheaf, uint32_t target);

/* Changes a switch's entries while that leaves its paths sharing less. Of equal ways it takes the
 * one with the fewest `paths`, by port, and moves `sources` of those. Returns whether any moved. */
bool weft_sheaf_spread(WeftSheaf *sheaf, uint32_t from, const WeftWayList *ways, double sources,
                       double *paths);

/* Picks the path from a switch to a host, which may take another way at a switch that it crosses.
 */
void weft_sheaf_single_out(WeftSheaf *sheaf, uint32_t from, uint32_t at, uint32_t host);

/* Whether that path would meet, on any one link, at most `extra` more of its sheaf than now. */
bool weft_sheaf_admits(WeftSheaf *sheaf, WeftWay way, uint32_t extra);

/* A much quicker refusal, for a way out of the sheaf's own switch that has its share of hosts, and
 * `extra` more. */
bool weft_sheaf_fills(const WeftSheaf *sheaf, WeftWay way, uint32_t extra);
