/* The way of last resort around faults: up the order of a spanning tree, then down it. It reaches
 * every switch of a plane, closes no cycle, and needs no table (Santoro and Khatib 1985). */
#pragma once

#include "fabric/fabric.h"

typedef struct {
    uint32_t rank; /* in breadth-first order, from 1 */
    uint32_t parent;
    uint32_t label, subtree_size; /* a subtree has the labels from its root's on */
} WeftSpanningTree;

/* An item for each switch of `intact`, whose links between switches the remnant has unless they
 * have failed. Each plane has its root beside a fault, where the packets that must avoid it were
 * going anyway. NULL if no link has failed; otherwise the caller frees it. */
WeftSpanningTree *weft_spanning_tree_new(const WeftFabric *remnant, const WeftFabric *intact);

/* The better, the later. */
typedef enum {
    WEFT_TREE_FORBIDDEN,
    WEFT_TREE_CLIMBS,
    WEFT_TREE_DESCENDS,
    WEFT_TREE_ENDS,
} WeftTreeMerit;

/* Of a step to a neighbour. `ends` says that the packet will leave the tree's lane there. */
WeftTreeMerit weft_tree_step_merit(const WeftSpanningTree *tree, uint32_t at, uint32_t next,
                                   uint32_t destination, bool ends);

/* Whether a packet came down to a switch from which it must go up. */
bool weft_would_climb_again(const WeftSpanningTree *tree, uint32_t previous, uint32_t at,
                            uint32_t destination);
