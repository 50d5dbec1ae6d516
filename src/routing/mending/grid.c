/* Mending on a mesh or torus. A bypass finishes another dimension first, which spreads a broken
 * line's traffic over all the lines beside it. */
#include "routing/mending/grid.h"

#include "routing/algorithms/grid_steps.h"
#include "routing/mending/shapes.h"

#include <string.h>

uint32_t *weft_count_sound_links(const WeftFabric *remnant, const WeftFabric *intact)
{
    size_t directions = 2 * (size_t)intact->grid.dimensions;
    uint32_t *counts = g_new(uint32_t, directions * intact->switch_count);
    memset(counts, 0xff, directions * intact->switch_count * sizeof *counts);
    for (uint32_t end = 0; end < intact->switch_count; end++) {
        for (uint32_t port = 0; port < directions; port++) {
            if (remnant->ports[remnant->first_port[end] + port].peer != WEFT_NONE)
                continue;
            for (uint32_t at = end, links = 0; at != WEFT_NONE;
                 at = weft_neighbour(remnant, remnant->first_port[at] + (port ^ 1)))
                counts[at * directions + port] = links++;
        }
    }
    return counts;
}

static void *survey(const WeftMending *mending)
{
    return weft_count_sound_links(mending->remnant, mending->remnant->intact);
}

static float survival(const WeftMending *mending, const WeftRouteQuery *query)
{
    const WeftGrid *grid = &mending->remnant->grid;
    const WeftGridSteps *steps = mending->usual->state;
    uint32_t at = query->at, stride = 1, dimension = 0;
    uint32_t from = steps->coordinates[at], to = steps->coordinates[query->destination_switch];
    float share = 1;
    for (uint32_t difference = from ^ to; difference && share > 0;) {
        const WeftGridAxis *axis = weft_grid_first_axis(steps, difference);
        while (2 * dimension < axis->up_port)
            stride *= grid->sides[dimension++];
        WeftGridWay way = weft_grid_way(axis, from, to);
        uint32_t shift = (uint32_t)__builtin_ctz(axis->mask), side = grid->sides[dimension];
        uint32_t offset = ((to & axis->mask) >> shift) - ((from & axis->mask) >> shift);
        uint32_t upward = offset + (way.is_behind ? side : 0);
        const uint32_t *sound =
            (const uint32_t *)mending->survey + (size_t)at * 2 * grid->dimensions + axis->up_port;
        bool goes_up = !way.is_down && upward <= sound[0];
        bool goes_down = (way.is_down || way.is_tie) && side - upward <= sound[1];
        share *= (float)(goes_up + goes_down) * (way.is_tie ? 0.5F : 1);
        at += offset * stride;
        difference &= ~axis->mask;
    }
    return share;
}

static bool leads_nearer(const WeftMending *mending, const WeftRouteQuery *query, uint32_t port)
{
    const WeftGridSteps *steps = mending->usual->state;
    uint32_t from = steps->coordinates[query->at];
    uint32_t to = steps->coordinates[query->destination_switch];
    for (uint32_t difference = from ^ to; difference;) {
        const WeftGridAxis *axis = weft_grid_first_axis(steps, difference);
        if (axis->up_port == (port & ~1U)) {
            WeftGridWay way = weft_grid_way(axis, from, to);
            return way.is_tie || way.is_down == (port & 1);
        }
        difference &= ~axis->mask;
    }
    return false;
}

/* As dimension order, but the link that wraps a ring around takes the next lane. */
static bool keeps_lane(const WeftMending *mending, uint32_t at, uint32_t in_port, uint32_t port)
{
    if (!weft_goes_straight(in_port, port))
        return port / 2 > in_port / 2;
    const WeftFabric *intact = mending->remnant->intact;
    return (weft_neighbour(intact, intact->first_port[at] + port) < at) == (port & 1);
}

const WeftShapeMending weft_grid_mending = {
    .survey = survey,
    .survival = survival,
    .leads_nearer = leads_nearer,
    .keeps_lane = keeps_lane,
    .has_lines = true,
};
