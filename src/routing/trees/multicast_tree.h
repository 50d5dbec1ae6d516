/* A tree of links that joins a group of hosts. A packet may enter it at any member, and each switch
 * copies it to all its other ports in the tree. */
#pragma once

#include "routing/analysis/dependencies.h"

typedef struct {
    const WeftFabric *fabric;
    /* For each port, the members that its link leads to; 0 outside the tree. */
    uint32_t *receivers;
    uint32_t member_count, reached;
    uint32_t *order;       /* of the switches reached: the root, and each after its parent */
    uint32_t *parent_port; /* by switch */
} WeftMulticastTree;

/* The members, two or more, must lie in one plane. The tree enters each of the routing's regions
 * once, so it joins two members of a region without leaving that. */
WeftMulticastTree *weft_multicast_tree_new(const WeftRouting *routing, const uint32_t *members,
                                           uint32_t member_count);
void weft_multicast_tree_free(WeftMulticastTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMulticastTree, weft_multicast_tree_free)

bool weft_multicast_tree_joins_switches(const WeftMulticastTree *tree, uint32_t port);

/* Adds to carried[port] what crosses each link if each host sends sent[host]. */
void weft_multicast_tree_load(const WeftMulticastTree *tree, const double *sent, double *carried);

/* The tree uses the routing's first lane. `never_blocks` is as for weft_check_routes. */
void weft_multicast_tree_add_dependencies(const WeftMulticastTree *tree, const bool *never_blocks,
                                          WeftDependencies *graph);
