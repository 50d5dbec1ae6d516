/* What each switch does with the packets of one group that combines: which inputs it waits for,
 * whether it passes their result up, and which outputs get what comes down. */
#pragma once

#include "fabric/fabric.h"

typedef enum {
    WEFT_BRANCH_CONTRIBUTES = 1,
    WEFT_BRANCH_RECEIVES = 2,
    WEFT_BRANCH_LEADS_UP = 4,
} WeftBranchRole;

typedef struct {
    uint8_t *roles; /* WeftBranchRole bits for each port */
    uint32_t root;  /* the lowest switch above all the members */
    uint32_t depth; /* links from it to the farthest member's switch */
} WeftCombiningTree;

/* Takes the part of a spanning tree that joins the members. up_ports has each switch's port to its
 * parent, or WEFT_NONE. host_roles has 0 for a host that is no member. Some host must contribute
 * and some receive. NULL if the members have no root in common. */
WeftCombiningTree *weft_combining_tree_new(const WeftFabric *fabric, const uint32_t *up_ports,
                                           const uint8_t *host_roles);
void weft_combining_tree_free(WeftCombiningTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftCombiningTree, weft_combining_tree_free)
