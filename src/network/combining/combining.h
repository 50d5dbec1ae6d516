/* Combining in switches. A switch holds the k-th packet from each branch of a tree, in its input
 * buffer, until all are there. One packet then goes up with the result, and the root turns it round
 * to be copied down.
 *
 * The tree may share links and lanes with other traffic, but must lose and reorder nothing. Held
 * packets keep their credit, so whatever shares their lane waits behind a full buffer of them: two
 * trees on one lane can block each other for good. It needs virtual output queues. */
#pragma once

#include "network/state.h"
#include "routing/trees/combining_tree.h"

typedef struct {
    const WeftCombiningTree *tree;
    uint32_t number;          /* below WeftNetworkParameters.combining_groups */
    uint32_t operands_offset; /* of the WeftOperands, in the policy's header */
    uint8_t lane, lane_to_host;
} WeftCombiningGroup;

WeftFeature weft_start_combining;

/* For a policy's `select`: takes a packet of the group, going up or down. A copy that leaves for a
 * host has that host as its destination. Returns whether the root turned a result round. */
bool weft_switch_combine(WeftZone *zone, const WeftCombiningGroup *group, uint32_t index);

/* Its first half, for a packet going up. Returns the result, or WEFT_NO_ITEM until each branch's
 * first packet is there, with the same `sequence`. */
uint32_t weft_switch_gather(WeftZone *zone, const WeftCombiningGroup *group, uint32_t index);

/* The next port of this switch that has a role, from `port` on; WEFT_NONE past the last. */
uint32_t weft_find_branch(const WeftZone *zone, const WeftCombiningTree *tree, WeftBranchRole role,
                          uint32_t port);

static inline WeftPacketList *weft_held_operands(const WeftZone *zone, uint32_t port,
                                                 uint32_t group)
{
    return &zone->held_operands[(size_t)port * zone->parameters.combining_groups + group];
}
