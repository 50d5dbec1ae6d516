/* The tree that a file's cables were meant to form. No file says which switches are leaves. */
#pragma once

#include "fabric/inspection/counts.h"
#include "fabric/switch_graph.h"

typedef struct {
    const WeftFabric *fabric;
    WeftSwitchGraph *graph;
    GPtrArray *neighbours; /* for each switch, a WeftCount of its cables to each other switch */
    /* For each switch, 0 at a leaf. Without a tree all are 0; in a plane without hosts, WEFT_NONE.
     */
    uint32_t *levels;
    bool is_tree;
    bool top_is_meshed; /* cables between spines are the rule, as in a dragonfly+ */
} WeftTiers;

WeftTiers weft_find_tiers(const WeftFabric *fabric);
void weft_tiers_clear(WeftTiers *tiers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftTiers, weft_tiers_clear)

/* For each switch, a WeftCount of how many of those counted in `switches` it is cabled to. */
GArray *weft_cabled_to(const WeftTiers *tiers, const GArray *switches);

/* Marks every switch that is above a marked one. */
void weft_mark_above(const WeftTiers *tiers, bool *is_marked);
