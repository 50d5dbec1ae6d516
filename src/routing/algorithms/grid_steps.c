#include "routing/algorithms/grid_steps.h"

#include "base/memory.h"

enum {
    /* On a shorter ring no packet takes two hops, so no link waits for the next. */
    SHORTEST_RING_TO_DEADLOCK = 4,
};

/* Of the ordered pairs on one line of the grid, those that cross from `lower` to the next. */
static double pairs_across(bool wraps, uint32_t side, uint32_t lower)
{
    if (!wraps)
        return (lower + 1.0) * (side - 1.0 - lower);
    return ((double)side * side - side % 2) / 8;
}

static void count_paths(const WeftRouting *routing, double *paths)
{
    const WeftFabric *fabric = routing->fabric;
    const WeftGrid *grid = &fabric->grid;
    double host_pairs = (double)fabric->host_count * grid->hosts_per_switch;
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t rest = at;
        for (uint32_t d = 0; d < grid->dimensions; rest /= grid->sides[d++]) {
            uint32_t side = grid->sides[d];
            uint32_t port = fabric->first_port[at] + 2 * d;
            uint32_t peer = fabric->ports[port].peer;
            if (peer != WEFT_NONE)
                paths[port] = paths[peer] =
                    pairs_across(grid->wraps, side, rest % side) * host_pairs / side;
        }
    }
}

static void add_axis(WeftGridSteps *steps, const WeftGrid *grid, uint32_t dimension, uint32_t shift,
                     uint32_t bits)
{
    uint32_t side = grid->sides[dimension];
    for (uint32_t bit = shift; bit < shift + bits; bit++)
        steps->axis_of_bit[bit] = (WeftGridAxis){
            .ring = (int64_t)(grid->wraps ? side : 2 * side) << shift,
            .mask = ((1U << bits) - 1) << shift,
            .up_port = 2 * dimension,
        };
    if (grid->wraps && side >= SHORTEST_RING_TO_DEADLOCK)
        steps->wrap_lane = 1;
}

void weft_grid_steps_attach(WeftRouting *routing)
{
    const WeftFabric *fabric = routing->fabric;
    const WeftGrid *grid = &fabric->grid;
    WeftGridSteps *steps =
        weft_array_new(1, sizeof *steps + fabric->switch_count * sizeof(uint32_t));
    steps->radix = weft_radix(fabric, 0);

    uint32_t shift = 0;
    uint32_t stride = 1;
    for (uint32_t d = 0; d < grid->dimensions; d++) {
        uint32_t bits = g_bit_storage(grid->sides[d] - 1);
        add_axis(steps, grid, d, shift, bits);
        for (uint32_t at = stride; at < stride * grid->sides[d]; at++)
            steps->coordinates[at] = steps->coordinates[at - stride] + (1U << shift);
        shift += bits;
        stride *= grid->sides[d];
    }

    routing->state = steps;
    routing->free_state = g_aligned_free;
    routing->count_paths = count_paths;
    routing->lane_count = 1 + steps->wrap_lane;
    routing->is_deadlock_free = true;
}

void weft_grid_steps_use_bubble(WeftRouting *routing, uint32_t lane)
{
    ((WeftGridSteps *)routing->state)->wrap_lane = 0;
    routing->lane_count = lane + 1;
    routing->bubble_lanes = 1U << lane;
}
