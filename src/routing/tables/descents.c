#include "routing/tables/descents.h"

#include "routing/tables/tree_levels.h"

/* The counts are of the descents so far. */
struct WeftDescents {
    const WeftFabric *fabric;
    uint32_t *levels;
    uint32_t *over;                      /* by port */
    uint32_t *through, *through_parents; /* by switch */
};

WeftDescents *weft_descents_new(const WeftFabric *fabric)
{
    uint32_t *levels = weft_tree_levels(fabric);
    if (!levels)
        return NULL;
    WeftDescents *descents = g_new(WeftDescents, 1);
    *descents = (WeftDescents){ fabric, levels, g_new0(uint32_t, fabric->port_count),
                                g_new0(uint32_t, fabric->switch_count),
                                g_new0(uint32_t, fabric->switch_count) };
    return descents;
}

void weft_descents_free(WeftDescents *descents)
{
    g_free(descents->levels);
    g_free(descents->over);
    g_free(descents->through);
    g_free(descents->through_parents);
    g_free(descents);
}

static bool is_way(const WeftWays *ways, uint32_t at, uint32_t port)
{
    if (ways->distance[at] == WEFT_NONE || ways->distance[at] == 0)
        return false;
    for (const WeftWay *way = ways->from[at].begin; way < ways->from[at].end; way++)
        if (way->port == port)
            return true;
    return false;
}

/* Where a leaf has links to spare, the parents take turns: within its subtree, and then over the
 * whole tree. */
static bool is_quieter(const WeftDescents *descents, uint32_t port, uint32_t other_port)
{
    const WeftFabric *fabric = descents->fabric;
    uint32_t one = fabric->ports[port].device, other = fabric->ports[other_port].device;
    if (descents->over[port] != descents->over[other_port])
        return descents->over[port] < descents->over[other_port];
    if (descents->through[one] != descents->through[other])
        return descents->through[one] < descents->through[other];
    return descents->through_parents[one] < descents->through_parents[other];
}

/* The port of a parent, or WEFT_NONE at the top. */
static uint32_t quietest_link_into(const WeftDescents *descents, const WeftWays *ways, uint32_t at)
{
    const WeftFabric *fabric = ways->fabric;
    const uint32_t *levels = descents->levels;
    uint32_t best = WEFT_NONE;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t parent = weft_neighbour(fabric, port), down = fabric->ports[port].peer;
        if (weft_is_switch(fabric, parent) && levels[parent] > levels[at] &&
            (best == WEFT_NONE || is_quieter(descents, down, best)) && is_way(ways, parent, down))
            best = down;
    }
    return best;
}

static void count_descent(WeftDescents *descents, uint32_t at, uint32_t port)
{
    const uint32_t *levels = descents->levels;
    const WeftFabric *fabric = descents->fabric;
    descents->over[port]++;
    descents->through[at]++;
    for (uint32_t down = fabric->first_port[at]; down < fabric->first_port[at + 1]; down++) {
        uint32_t next = weft_neighbour(fabric, down);
        if (weft_is_switch(fabric, next) && levels[next] < levels[at])
            descents->through_parents[next]++;
    }
}

GArray *weft_next_descent(WeftDescents *descents, const WeftWays *ways)
{
    GArray *ports = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t at = ways->order[0];;) {
        uint32_t port = quietest_link_into(descents, ways, at);
        if (port == WEFT_NONE)
            return ports;
        g_array_append_val(ports, port);
        at = ways->fabric->ports[port].device;
        count_descent(descents, at, port);
    }
}
