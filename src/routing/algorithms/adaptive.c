/* Minimal adaptive routing: lane 0 may take any shortest path. Further lanes follow a deadlock-free
 * routing and are always on offer, so a cycle on lane 0 can drain through them (Duato 1993). */
#include "base/memory.h"
#include "fabric/distance.h"
#include "routing/algorithms/algorithms.h"
#include "routing/algorithms/grid_steps.h"
#include "routing/algorithms/hyperx.h"

enum {
    ESCAPE_LANE = 1,
};

static size_t grid_candidates(const WeftRouting *routing, const WeftRouteQuery *query,
                              WeftHop *hops)
{
    const WeftGridSteps *steps = routing->state;
    uint32_t from = steps->coordinates[query->at];
    uint32_t to = steps->coordinates[query->destination_switch];
    size_t count = 0;
    for (uint32_t difference = from ^ to; difference;) {
        const WeftGridAxis *axis = weft_grid_first_axis(steps, difference);
        WeftGridWay way = weft_grid_way(axis, from, to);
        hops[count] = (WeftHop){ .port = (uint16_t)(axis->up_port + way.is_down) };
        hops[count + 1] = (WeftHop){ .port = (uint16_t)(axis->up_port + 1) };
        count += 1 + way.is_tie;
        difference &= ~axis->mask;
    }
    return count + weft_grid_ordered_hops(steps, query, ESCAPE_LANE, true, hops + count);
}

typedef struct {
    WeftRouting *escape;  /* on the lanes from ESCAPE_LANE up */
    uint32_t *neighbours; /* by port; its own switch where it leads to no other */
    /* A row for each destination switch. Neighbours differ by at most 1, so the low byte serves. */
    uint8_t *distances;
} Graph;

/* To the escape's routing, a packet that joins it is new. */
static WeftRouteQuery escape_query(WeftRouteQuery query)
{
    if (query.in_lane < ESCAPE_LANE)
        query.in_port = WEFT_NONE;
    else
        query.in_lane -= ESCAPE_LANE;
    return query;
}

static bool is_stranded(const WeftRouting *routing, const WeftRouteQuery *query)
{
    const WeftRouting *escape = ((const Graph *)routing->state)->escape;
    WeftRouteQuery own = escape_query(*query);
    return escape->is_stranded(escape, &own);
}

static size_t graph_candidates(const WeftRouting *routing, const WeftRouteQuery *query,
                               WeftHop *hops)
{
    const WeftFabric *fabric = routing->fabric;
    const Graph *graph = routing->state;
    size_t count = 0;
    /* A packet that left the escape could come back to it on a lower lane. */
    if (query->in_lane < ESCAPE_LANE) {
        const uint8_t *distances =
            &graph->distances[(size_t)query->destination_switch * fabric->switch_count];
        const uint32_t *neighbours = &graph->neighbours[fabric->first_port[query->at]];
        uint8_t nearer = (uint8_t)(distances[query->at] - 1);
        uint32_t radix = weft_radix(fabric, query->at);
        for (uint32_t port = 0; port < radix; port++) {
            hops[count] = (WeftHop){ .port = (uint16_t)port };
            count += distances[neighbours[port]] == nearer;
        }
    }
    WeftRouteQuery own = escape_query(*query);
    graph->escape->candidates(graph->escape, &own, &hops[count]);
    hops[count].lane += ESCAPE_LANE;
    hops[count].is_escape = true;
    return count + 1;
}

static void free_graph(void *state)
{
    Graph *graph = state;
    weft_routing_free(graph->escape);
    g_free(graph->neighbours);
    g_free(graph->distances);
    g_free(graph);
}

static void map_graph(Graph *graph, const WeftFabric *fabric)
{
    graph->neighbours = g_new(uint32_t, fabric->first_port[fabric->switch_count]);
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t next = weft_neighbour(fabric, port);
        graph->neighbours[port] = weft_is_switch(fabric, next) ? next : fabric->ports[port].device;
    }

    size_t count = fabric->switch_count;
    g_autofree uint32_t *distance = g_new(uint32_t, count);
    g_autofree uint32_t *order = g_new(uint32_t, count);
    graph->distances = g_new(uint8_t, count * count);
    for (uint32_t target = 0; target < count; target++) {
        weft_switch_distances(fabric, &target, 1, distance, order);
        for (uint32_t at = 0; at < count; at++)
            graph->distances[target * count + at] = (uint8_t)distance[at];
    }
}

static bool prepare_graph(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    Graph *graph = g_new0(Graph, 1);
    routing->state = graph;
    routing->free_state = free_graph;
    routing->candidates = graph_candidates;
    routing->is_stranded = is_stranded;
    routing->is_deadlock_free = true;

    graph->escape = weft_blank_routing(routing->name, fabric,
                                       MAX(routing->most_lanes, ESCAPE_LANE + 1) - ESCAPE_LANE);
    double bytes = (double)fabric->switch_count * weft_device_count(fabric);
    if (!weft_shortest_prepare(graph->escape, settings, error) ||
        !weft_memory_check(bytes, "adaptive routing", error))
        return false;
    map_graph(graph, fabric);
    routing->lane_count = ESCAPE_LANE + graph->escape->lane_count;
    return true;
}

bool weft_adaptive_prepare(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    routing->selection = WEFT_SELECT_LEAST_LOADED;
    if (routing->fabric->shape == WEFT_SHAPE_TREE)
        return weft_random_prepare(routing, settings, error);
    if (routing->fabric->shape == WEFT_SHAPE_DRAGONFLY)
        return weft_minimal_prepare(routing, settings, error);
    if (routing->fabric->shape == WEFT_SHAPE_HYPERX) {
        weft_hyperx_attach(routing);
        return true;
    }
    if (routing->fabric->shape != WEFT_SHAPE_GRID)
        return prepare_graph(routing, settings, error);
    weft_grid_steps_attach(routing);
    routing->candidates = grid_candidates;
    routing->lane_count += ESCAPE_LANE;
    if (weft_asks_for_bubble(settings))
        weft_grid_steps_use_bubble(routing, ESCAPE_LANE);
    return true;
}
