/* The cables of the tree and of the barrier network. Each is a balanced binary search tree on the
 * nodes' numbers, so a run of numbers lies close together. An I/O node is a host on a spare port of
 * the tree. Only what some class of traffic uses is built. */
#pragma once

#include "config/settings.h"
#include "fabric/builder.h"

/* A node's three ports of one network. */
typedef enum {
    WEFT_BG_TO_PARENT,
    WEFT_BG_TO_LOWER, /* the child with the smaller numbers */
    WEFT_BG_TO_HIGHER,
    WEFT_BG_TREE_PORTS,
} WeftBgTreePort;

typedef struct {
    uint32_t node_count, io_count;
    /* The first local port of each network, after the torus's and the host's; or WEFT_NONE. */
    uint32_t tree_port, barrier_port;
    uint32_t radix;
} WeftBgWiring;

/* With neither network. */
WeftBgWiring weft_bg_torus_wiring(const WeftFabric *grid);
WeftBgWiring weft_bg_wiring(const WeftFabric *grid, const WeftSettings *settings);

/* Refuses what these networks cannot do, before anything is built. */
bool weft_bg_check_wiring(const WeftFabric *grid, const WeftSettings *settings, GError **error);

/* The builder has all its switches, and hosts for the I/O nodes too. */
void weft_bg_cable_trees(WeftBuilder *builder, const WeftBgWiring *wiring,
                         const WeftSettings *settings);

/* From one node toward another. */
WeftBgTreePort weft_bg_tree_step(const WeftBgWiring *wiring, uint32_t at, uint32_t destination);
