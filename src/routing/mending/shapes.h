/* What mending must know of each regular shape. */
#pragma once

#include "routing/mending/spanning_tree.h"
#include "routing/routing.h"

typedef struct WeftMending WeftMending;

/* Ports are local to query->at or `at`. */
typedef struct {
    /* Optional. Returns the shape's own state, which g_free releases. */
    void *(*survey)(const WeftMending *mending);
    /* The share of the usual routes from here that have all their links; of the escapes, if the
     * routing has any. It is 1 where the packet has arrived, and 0 where no usual route begins. */
    float (*survival)(const WeftMending *mending, const WeftRouteQuery *query);
    /* Optional and quick: true only if no usual route from here meets a fault. */
    bool (*is_spared)(const WeftMending *mending, const WeftRouteQuery *query);
    /* Whether the port is on a shortest way in the intact fabric. */
    bool (*leads_nearer)(const WeftMending *mending, const WeftRouteQuery *query, uint32_t port);
    /* Whether a packet that came in by one port may leave by another on the same lane. Such turns
     * must close no cycle. */
    bool (*keeps_lane)(const WeftMending *mending, uint32_t at, uint32_t in_port, uint32_t port);
    /* Optional. At the end of a move that has met no surviving route: over how many links the
     * bypass can fan out from there, on the same lane. */
    uint32_t (*fan_out)(const WeftMending *mending, uint32_t at, uint32_t in_port);
    /* A bypass that leads nearer goes straight on for as long as it can. */
    bool has_lines;
} WeftShapeMending;

extern const WeftShapeMending weft_grid_mending, weft_hyperx_mending, weft_dragonfly_mending,
    weft_tree_mending;

struct WeftMending {
    const WeftShapeMending *shape;
    void *survey;
    const WeftFabric *remnant;
    WeftRouting *usual; /* of the intact fabric */
    bool has_escapes;   /* the usual routing adapts on lane 0, and escapes on the others */
    /* After the usual lanes come the spanning tree's, and then the bypasses'. */
    uint32_t tree_lane, end_lane;
    WeftSpanningTree *tree;
    uint64_t *faces_host; /* a bit for each port of a switch */
};

/* A shape's `survival` for the switch that a query is at, from that of the next ones. */
float weft_survival_beyond(const WeftMending *mending, const WeftRouteQuery *query);
