/* How many hosts of one leaf another leaf reaches over the same link. A job fills a few leaves, so
 * this limits it, however evenly the paths of all pairs are spread. */
#pragma once

#include "routing/routing.h"

typedef struct {
    uint64_t leaf_pairs; /* ordered; 0 if there is nothing to tell */
    /* Over those pairs, the hosts on each one's most shared link, and the fewest that the uplinks
     * of its two leaves allow. */
    uint32_t most, most_if_even;
    double mean, mean_if_even;
    uint32_t worst_from, worst_to; /* the leaves of a pair with the most */
} WeftLeafSharing;

/* Tells nothing unless the fabric is a tree and each pair of hosts has one path. Lost routes do not
 * count. */
WeftLeafSharing weft_measure_leaf_sharing(const WeftRouting *routing);
