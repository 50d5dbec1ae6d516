/* A routed fabric as jobs see it: nodes with an adapter on each rail, and bundles of cables. Rates
 * are shares of a usual compute host's. */
#pragma once

#include "analysis/jobs/suspects.h"
#include "scenario/description.h"

/* The cables that leave a leaf, a pod or another subtree; or else one cable. Whatever the routing,
 * a subtree's traffic must fit through them. */
typedef struct {
    GArray *ports;         /* their lower ends, failed cables included */
    uint32_t host;         /* if it is a host's cable; otherwise WEFT_NONE */
    uint32_t absent;       /* cables that have failed, or that most leaves have and this lacks */
    uint32_t switch_count; /* at the lower ends of uplinks; 0 for a lone cable */
} WeftBundle;

typedef struct {
    WeftRoutedGraph routed;
    const WeftAnatomy *anatomy;
    double host_bits_per_s;
    double *rates;       /* by port; 0 if it has failed */
    double *sound_rates; /* by port: what it would have if it were not slow */
    GArray *bundles;     /* the hosts' come first, in their order */
    uint32_t *planes;    /* by switch */
    GPtrArray *subtrees; /* for each level from the leaves up, each switch's subtree there */
    WeftSuspects suspects;
    uint32_t *stand_ins; /* see weft_stand_in */
} WeftCluster;

/* The testbed, the anatomy and the check's warnings, which may be NULL, must outlive it. */
WeftCluster weft_cluster_new(const WeftTestbed *testbed, const WeftAnatomy *anatomy,
                             json_t *warnings);
void weft_cluster_clear(WeftCluster *cluster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftCluster, weft_cluster_clear)

static inline const WeftBundle *weft_bundle(const WeftCluster *cluster, uint32_t index)
{
    return &g_array_index(cluster->bundles, WeftBundle, index);
}

static inline uint32_t weft_bundle_port(const WeftBundle *bundle, uint32_t index)
{
    return g_array_index(bundle->ports, uint32_t, index);
}

/* The unnamed adapter that is taken for a node's on a rail, or WEFT_NONE. */
static inline uint32_t weft_stand_in(const WeftCluster *cluster, uint32_t node, uint32_t rail)
{
    return cluster->stand_ins[(size_t)node * cluster->anatomy->rail_count + rail];
}

/* Even if the cable has failed. */
static inline uint32_t weft_far_port(const WeftCluster *cluster, uint32_t port)
{
    return cluster->anatomy->fabric->ports[port].peer;
}

static inline bool weft_cluster_adapts(const WeftCluster *cluster)
{
    return cluster->routed.routing->selection == WEFT_SELECT_LEAST_LOADED;
}

/* Such as "the uplinks of leaf3". The caller frees it. */
char *weft_bundle_name(const WeftCluster *cluster, const WeftBundle *bundle);
/* Such as "leaf3[7] to spine1[4]". The caller frees it. */
char *weft_cable_name(const WeftCluster *cluster, uint32_t port);
