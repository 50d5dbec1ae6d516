/* The WeftFlowTree of each message that takes one, drawn when it is first asked for. */
#pragma once

#include "machines/flow_costs.h"
#include "network/combining/groups.h"

/* A tree that is being drawn. Its maker sets all of `tree` but the lists. */
typedef struct {
    const WeftNetworkParameters *network;
    WeftFlowTree tree;
    GArray *ports, *receivers, *bystanders; /* of uint32_t */
} WeftTreeDraft;

typedef struct {
    /* False if the message takes no tree. Those with equal keys take the same. */
    bool (*identify)(const WeftMessage *message, uint64_t *key);
    /* The draft begins with the class's packets, and with no limit on its rate. */
    void (*draw)(const void *context, const WeftMessage *message, WeftTreeDraft *draft);
} WeftTreeMaker;

void weft_flow_class_take_trees(WeftFlowClass *class, const WeftNetworkParameters *network,
                                const WeftTreeMaker *maker, const void *context);
void weft_flow_trees_free(WeftFlowTrees *trees);

/* Its context is the WeftGroups. */
extern const WeftTreeMaker weft_group_trees;

/* Adds the link that leaves a port, and a host at its end as a receiver. Returns its delay. */
WeftTime weft_draft_link(WeftTreeDraft *draft, uint32_t port);

/* Adds a whole combining tree, and returns its longest way up and down. Data come from `giver`
 * alone and go to `taker` alone, unless these are WEFT_NONE. A lone giver gets none back. */
WeftTime weft_draft_combining(WeftTreeDraft *draft, const WeftCombiningTree *tree, uint32_t giver,
                              uint32_t taker, WeftTime combine_ps);
