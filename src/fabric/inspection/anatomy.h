/* What the machine is made of: nodes, rails, scalable units and director chassis. A generated
 * fabric states these. In a file they are inferred, from the cables first and the names second. */
#pragma once

#include "fabric/inspection/tiers.h"

typedef enum {
    WEFT_ROLE_COMPUTE,
    WEFT_ROLE_STORAGE,
    WEFT_ROLE_MANAGEMENT,
} WeftRole;

typedef struct {
    char *name;
    GArray *hosts; /* of uint32_t, in the order of their names */
    WeftRole role;
    uint32_t unit;             /* WEFT_NONE outside any */
    bool is_named;             /* otherwise it is one adapter, whose machine is unknown */
    char *shared_name;         /* if it counts as unnamed since another machine has this name too */
    bool is_railed;            /* it is meant to have a host on each rail */
    bool has_odd_labels;       /* no whole node names its adapters so, and its rails are a guess */
    uint32_t usual_host_count; /* of nodes like it */
} WeftNode;

typedef struct {
    const WeftFabric *fabric;
    WeftTiers tiers;
    GArray *nodes;        /* of WeftNode, in the order of their first hosts */
    uint32_t *host_nodes; /* for each host, its index there */
    uint32_t *host_rails; /* for each host, from 0; WEFT_NONE if unknown or not compute */
    uint32_t rail_count;  /* the hosts of a usual compute node */
    /* A scalable unit is a set of leaves that share their nodes. For each switch, or WEFT_NONE. */
    uint32_t *switch_units;
    uint32_t unit_count;
    uint32_t *rail_leaves;    /* see weft_rail_leaf */
    bool rails_have_leaves;   /* a node's rails go to several leaves, not all to one */
    bool rails_are_named;     /* adapters' names tell their rails; otherwise only their leaves do */
    bool *serves_compute;     /* for each switch: false if only other hosts are below it */
    uint32_t *switch_chassis; /* for each switch, its director's index, or WEFT_NONE */
    GPtrArray *chassis_names;
} WeftAnatomy;

/* The fabric must outlive it. Give the intact one, since a remnant has hosts without cables. */
WeftAnatomy *weft_anatomy_new(const WeftFabric *fabric);
void weft_anatomy_free(WeftAnatomy *anatomy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftAnatomy, weft_anatomy_free)

static inline WeftNode *weft_anatomy_node(const WeftAnatomy *anatomy, uint32_t index)
{
    return &g_array_index(anatomy->nodes, WeftNode, index);
}

static inline WeftRole weft_host_role(const WeftAnatomy *anatomy, uint32_t host)
{
    return weft_anatomy_node(anatomy, anatomy->host_nodes[host])->role;
}

/* Where most of a unit's nodes have that rail, or WEFT_NONE. */
static inline uint32_t weft_rail_leaf(const WeftAnatomy *anatomy, uint32_t unit, uint32_t rail)
{
    return anatomy->rail_leaves[(size_t)unit * anatomy->rail_count + rail];
}

/* WEFT_NONE if the node has none there. */
uint32_t weft_host_on_rail(const WeftAnatomy *anatomy, const WeftNode *node, uint32_t rail);

/* "compute", "storage" or "management". */
const char *weft_role_name(WeftRole role);

/* Of uint32_t, rising. */
GArray *weft_hosts_in_role(const WeftAnatomy *anatomy, WeftRole role);
