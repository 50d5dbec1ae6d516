/* What software sets up before it uses the tree: a class route for each collective. */
#pragma once

#include "machines/bluegene/state.h"
#include "machines/bluegene/tree/use.h"
#include "machines/bluegene/tree/wiring.h"
#include "network/combining/combining.h"

enum {
    WEFT_BG_TREE_PAYLOAD_BYTES = 256,
    WEFT_BG_TREE_HEADER_BYTES = 10,
};

/* The channels of the tree's links. The barrier network has only the first. */
enum {
    WEFT_BG_COLLECTIVE_LANE,
    WEFT_BG_TRANSFER_LANE,
};

/* Beside the torus's FIFOs, a host has one for each other use. */
static inline uint8_t weft_bg_host_lane(WeftBgUse use)
{
    return (uint8_t)(WEFT_BG_FIFOS + use - WEFT_BG_COLLECTIVE);
}

typedef struct {
    WeftBgUse use;
    /* The rest is for collectives. */
    const WeftCollective *collective;
    WeftReduction reduction;
    WeftCombiningTree *route;
    WeftCombiningGroup group;
} WeftBgTreeClass;

typedef struct WeftBgTreePlan {
    WeftBgWiring wiring;
    uint32_t chunk_bytes;
    uint32_t operand_bytes; /* the most in any packet */
    uint32_t class_count;
    WeftBgTreeClass classes[WEFT_MAX_CLASSES];
} WeftBgTreePlan;

/* After the torus's plan. Leaves plan->tree NULL if all traffic is on the torus. */
bool weft_bg_plan_tree(WeftBgPlan *plan, const WeftMachineSetup *setup, GError **error);
void weft_bg_tree_plan_free(WeftBgTreePlan *tree);

static inline uint32_t weft_bg_tree_packet_bytes(const WeftBgTreePlan *tree, uint32_t payload_bytes)
{
    return (payload_bytes + tree->chunk_bytes - 1) / tree->chunk_bytes * tree->chunk_bytes +
           WEFT_BG_TREE_HEADER_BYTES;
}
