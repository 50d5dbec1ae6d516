/* Combining in switches. A switch holds the packets with one `sequence` from each branch of a tree
 * until all are there. One packet then goes up with the result, and the root turns it round to be
 * copied down. A copy that leaves for a host has that host as its destination.
 *
 * The tree may share links and lanes with other traffic, but must lose and reorder nothing. Unless
 * the combiner has memory, held packets keep their credit, so two trees on one lane can block each
 * other for good. It needs virtual output queues. */
#pragma once

#include "network/state.h"
#include "routing/trees/combining_tree.h"

typedef struct WeftCombiningGroup {
    const WeftCombiningTree *tree;
    uint32_t number; /* below WeftNetworkParameters.combining_groups */
} WeftCombiningGroup;

WeftFeature weft_start_combining;

/* Takes a packet, going up or down, if the policy's combiner has a group for it. */
bool weft_combiner_claims(WeftZone *zone, uint32_t index);
/* At a WEFT_EVENT_COMBINE. */
void weft_combine(WeftZone *zone, uint32_t index);

static inline WeftPacketList *weft_held_operands(const WeftZone *zone, uint32_t port,
                                                 uint32_t group)
{
    return &zone->held_operands[(size_t)port * zone->parameters.combining_groups + group];
}
