#include "routing/descents.h"

/* The counts are of the descents so far. */
struct WeftDescents {
    const WeftTiers *tiers;
    uint32_t *over;                      /* by port */
    uint32_t *through, *through_parents; /* by switch */
};

WeftDescents *weft_descents_new(const WeftTiers *tiers)
{
    const WeftFabric *fabric = tiers->fabric;
    WeftDescents *descents = g_new(WeftDescents, 1);
    *descents = (WeftDescents){ tiers, g_new0(uint32_t, fabric->port_count),
                                g_new0(uint32_t, fabric->switch_count),
                                g_new0(uint32_t, fabric->switch_count) };
    return descents;
}

void weft_descents_free(WeftDescents *descents)
{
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
    const WeftFabric *fabric = descents->tiers->fabric;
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
    const uint32_t *levels = descents->tiers->levels;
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
    const uint32_t *levels = descents->tiers->levels;
    const GArray *neighbours = descents->tiers->neighbours->pdata[at];
    descents->over[port]++;
    descents->through[at]++;
    for (guint i = 0; i < neighbours->len; i++) {
        uint32_t next = g_array_index(neighbours, WeftCount, i).value;
        descents->through_parents[next] += levels[next] < levels[at];
    }
}

GArray *weft_next_descent(WeftDescents *descents, const WeftWays *ways)
{
    GArray *ports = weft_numbers_new();
    for (uint32_t at = ways->order[0];;) {
        uint32_t port = quietest_link_into(descents, ways, at);
        if (port == WEFT_NONE)
            return ports;
        weft_numbers_add(ports, port);
        at = ways->fabric->ports[port].device;
        count_descent(descents, at, port);
    }
}
