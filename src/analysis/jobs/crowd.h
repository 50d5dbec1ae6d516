/* The jobs of a list, if all run one pattern at the same moment. */
#pragma once

#include "analysis/jobs/share.h"

typedef struct {
    const WeftCluster *cluster;
    WeftCarrier *carrier;
    const WeftJobPattern *pattern;
    double *loads;    /* by port, of all together */
    GPtrArray *ids;   /* of the jobs, in the order of joining; borrowed texts */
    GPtrArray *users; /* for each bundle, the places of the jobs that load it */
} WeftCrowd;

WeftCrowd weft_crowd_new(const WeftCluster *cluster, WeftCarrier *carrier,
                         const WeftJobPattern *pattern);
void weft_crowd_clear(WeftCrowd *crowd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftCrowd, weft_crowd_clear)

void weft_crowd_join(WeftCrowd *crowd, const char *id, const WeftJob *job);

/* The ids of the jobs on a bundle, but for that at one place, which may be WEFT_NONE. */
json_t *weft_crowd_users(const WeftCrowd *crowd, uint32_t bundle, uint32_t but);

/* The bundles that several jobs of a crowd use, busiest first. */
json_t *weft_shared_links_to_json(const WeftCrowd *crowds, size_t count);
