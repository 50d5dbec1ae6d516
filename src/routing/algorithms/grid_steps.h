/* The arithmetic of shortest paths on a mesh or torus. */
#pragma once

#include "routing/routing.h"

typedef struct {
    /* The ring's length, shifted like a coordinate. A mesh's is so long that no path wraps. */
    int64_t ring;
    uint32_t mask; /* of the coordinate's bits */
    uint32_t up_port;
} WeftGridAxis;

typedef struct {
    WeftGridAxis axis_of_bit[32];
    uint32_t radix;
    uint32_t wrap_lane; /* 1, or 0 where no ring is long enough to deadlock */
    /* A switch's coordinates side by side, the first dimension lowest. Sides of 5 waste the most
     * bits, and even they need fewer than 32 for WEFT_MAX_SWITCHES. */
    uint32_t coordinates[];
} WeftGridSteps;

/* Gives the routing a WeftGridSteps as its state, and dimension order's lanes and path counts. */
void weft_grid_steps_attach(WeftRouting *routing);

/* After that: dimension order keeps to this one lane, under the bubble rule. */
void weft_grid_steps_use_bubble(WeftRouting *routing, uint32_t lane);

/* NULL unless the routing is dimension order on a mesh or torus. */
const WeftGridSteps *weft_dor_grid_steps(const WeftRouting *routing);

/* The first dimension in which two switches differ, given the XOR of their coordinates. */
static inline const WeftGridAxis *weft_grid_first_axis(const WeftGridSteps *steps,
                                                       uint32_t difference)
{
    return &steps->axis_of_bit[__builtin_ctz(difference)];
}

/* The shortest way along one axis. */
typedef struct {
    uint32_t is_down;
    uint32_t is_tie;    /* down is as short as up */
    uint32_t is_behind; /* the destination's coordinate is lower, so going up wraps around */
} WeftGridWay;

static inline WeftGridWay weft_grid_way(const WeftGridAxis *axis, uint32_t from, uint32_t to)
{
    int64_t offset = (int64_t)(to & axis->mask) - (int64_t)(from & axis->mask);
    int64_t upward = offset + (axis->ring & -(int64_t)(offset < 0));
    return (WeftGridWay){
        .is_down = 2 * upward > axis->ring,
        .is_tie = 2 * upward == axis->ring,
        .is_behind = offset < 0,
    };
}

/* Dimension order's one or two hops, on lanes from first_lane up. Always writes two.
 *
 * Packets that cross a ring's wrap-around link keep to the second lane all through that dimension.
 * The first lane then never uses that link and the second never uses the one opposite, so neither
 * closes a cycle. */
static inline size_t weft_grid_ordered_hops(const WeftGridSteps *steps, const WeftRouteQuery *query,
                                            uint32_t first_lane, bool is_escape, WeftHop *hops)
{
    uint32_t from = steps->coordinates[query->at];
    uint32_t to = steps->coordinates[query->destination_switch];
    const WeftGridAxis *axis = weft_grid_first_axis(steps, from ^ to);
    WeftGridWay way = weft_grid_way(axis, from, to);

    uint32_t came_along = query->in_port - query->at * steps->radix - axis->up_port < 2;
    uint32_t kept_wrap = came_along & (query->in_lane > first_lane);
    uint32_t wraps = (way.is_behind ^ way.is_down) | kept_wrap;
    hops[0] = (WeftHop){
        .port = (uint16_t)(axis->up_port + way.is_down),
        .lane = (uint8_t)(first_lane + (wraps & steps->wrap_lane)),
        .is_escape = is_escape,
    };
    hops[1] = (WeftHop){
        .port = (uint16_t)(axis->up_port + 1),
        .lane = (uint8_t)(first_lane + (~way.is_behind & steps->wrap_lane)),
        .is_escape = is_escape,
    };
    return 1 + way.is_tie;
}
