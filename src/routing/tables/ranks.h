/* The order of switches that up/down routing rests on. A link leads up if it leads to a lower rank,
 * and no path may go up after it has gone down. No two switches share a rank. */
#pragma once

#include "fabric/fabric.h"

/* What a rank was made from. By distance from roots, it is WEFT_NONE where none is connected. */
static inline uint64_t weft_rank_depth(uint64_t rank)
{
    return rank / WEFT_MAX_SWITCHES;
}

/* The caller frees the ranks that these return. */

/* Switches nearest to the hosts as a whole go on top: a fat tree's cores, or a mesh's middle. Hosts
 * that hang from different tops may have no path. */
uint64_t *weft_ranks_by_centrality(const WeftFabric *fabric);

/* By distance from one leaf of each plane, so every switch has a path to every other. A fat tree
 * hung from a leaf keeps all its shortest paths; hung from a spine, it would use no other spine. */
uint64_t *weft_ranks_from_leaf(const WeftFabric *fabric);

/* The same, from a leaf that leaves fewest cores unused for want of a cable towards it. */
uint64_t *weft_ranks_idling_fewest(const WeftFabric *fabric);

/* The farther from the marked switches, the higher. Their own depth is the number of switches; that
 * of a plane without any is WEFT_NONE. */
uint64_t *weft_ranks_above(const WeftFabric *fabric, const bool *is_lowest);

/* A tree's own levels keep all its paths, and outlast its faults. NULL for what is no tree. */
uint64_t *weft_ranks_by_level(const WeftFabric *fabric);

/* By distance from the switches that a file names. */
uint64_t *weft_ranks_read(const WeftFabric *fabric, const char *roots_path, GError **error);
