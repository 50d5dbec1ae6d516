/* On a HyperX one hop corrects one coordinate. Taken in order, the dimensions close no cycle. */
#include "routing/algorithms/hyperx.h"

enum {
    ESCAPE_LANE = 1,
};

/* A hop on lane 0 for each of the first `most` dimensions that are still to be corrected. */
static size_t correct_dimensions(const WeftGrid *grid, const WeftRouteQuery *query, size_t most,
                                 WeftHop *hops)
{
    uint32_t from = query->at, to = query->destination_switch, first_port = 0;
    size_t count = 0;
    for (const uint32_t *side = grid->sides; from != to && count < most; side++) {
        if (from % *side != to % *side)
            hops[count++] = (WeftHop){
                .port = (uint16_t)(first_port + weft_clique_port(from % *side, to % *side)),
            };
        first_port += *side - 1;
        from /= *side;
        to /= *side;
    }
    return count;
}

static size_t ordered(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    return correct_dimensions(&routing->fabric->grid, query, 1, hops);
}

static size_t adaptive(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    size_t count = correct_dimensions(&routing->fabric->grid, query, WEFT_MAX_DIMENSIONS, hops);
    hops[count] = (WeftHop){ .port = hops[0].port, .lane = ESCAPE_LANE, .is_escape = true };
    return count + 1;
}

/* A link fixes its own coordinate at both ends of a path, and each other coordinate at one. */
static void count_paths(const WeftRouting *routing, double *paths)
{
    const WeftFabric *fabric = routing->fabric;
    const WeftGrid *grid = &fabric->grid;
    double host_pairs = (double)fabric->host_count * grid->hosts_per_switch;
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t port = fabric->first_port[at];
        for (uint32_t d = 0; d < grid->dimensions; d++)
            for (uint32_t other = 1; other < grid->sides[d]; other++)
                paths[port++] = host_pairs / grid->sides[d];
    }
}

void weft_hyperx_attach(WeftRouting *routing)
{
    bool is_adaptive = routing->selection == WEFT_SELECT_LEAST_LOADED;
    routing->candidates = is_adaptive ? adaptive : ordered;
    routing->count_paths = count_paths;
    routing->lane_count = is_adaptive ? ESCAPE_LANE + 1 : 1;
    routing->is_deadlock_free = true;
}
