/* The ways across the torus, and what failed links leave of them. Memory grows with the nodes. */
#pragma once

#include "routing/algorithms/grid_steps.h"
#include "routing/mending/spanning_tree.h"

enum {
    WEFT_BG_MOST_DIRECTIONS = 6,
};

typedef struct {
    const WeftFabric *whole;
    WeftGridSteps *steps;
    uint32_t directions; /* the first local ports of a node */
    uint32_t low_bits;   /* of each of the packed coordinates */
    uint32_t strides[WEFT_BG_MOST_DIRECTIONS / 2];
    WeftSpanningTree *tree; /* NULL if no link has failed */
    uint32_t *sound_links;  /* see routing/mending/grid.h */
} WeftBgWays;

/* Takes over the steps of the intact grid. `whole` lacks the failed links. */
WeftBgWays *weft_bg_ways_new(const WeftFabric *whole, const WeftFabric *intact,
                             WeftGridSteps *steps);
void weft_bg_ways_free(void *ways);

/* The next hop in x, y, z order, between packed coordinates. Half-way round a ring, the
 * destination's parity picks the direction, so that a pair has one path. */
static inline uint32_t weft_bg_ordered_port(const WeftBgWays *ways, uint32_t from, uint32_t to)
{
    const WeftGridAxis *axis = weft_grid_first_axis(ways->steps, from ^ to);
    WeftGridWay way = weft_grid_way(axis, from, to);
    return axis->up_port + way.is_down + (way.is_tie && __builtin_parity(to & ways->low_bits));
}

/* A bit for each port that is on a shortest way in the intact grid. */
static inline uint32_t weft_bg_minimal_ports(const WeftBgWays *ways, uint32_t from, uint32_t to)
{
    uint32_t ports = 0;
    for (uint32_t difference = from ^ to; difference;) {
        const WeftGridAxis *axis = weft_grid_first_axis(ways->steps, difference);
        WeftGridWay way = weft_grid_way(axis, from, to);
        ports |= (1U << way.is_down | way.is_tie << 1) << axis->up_port;
        difference &= ~axis->mask;
    }
    return ports;
}

/* WEFT_NONE if the link has failed. */
static inline uint32_t weft_bg_next_node(const WeftBgWays *ways, uint32_t node, uint32_t port)
{
    return weft_neighbour(ways->whole, ways->whole->first_port[node] + port);
}

/* The rest needs the tree. Whether the x, y, z path between two nodes has all its links. */
bool weft_bg_is_clear(const WeftBgWays *ways, uint32_t node, uint32_t destination);

/* From a node that is not clear: the next hop of a path that goes up a spanning tree's order, then
 * down it, and ends at the first node that is clear. Such paths close no cycle. */
uint32_t weft_bg_detour_port(const WeftBgWays *ways, uint32_t node, uint32_t destination);
