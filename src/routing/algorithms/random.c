/* Any way up a fat tree, and any of the parallel cables down. */
#include "routing/algorithms/algorithms.h"
#include "routing/algorithms/tree_steps.h"

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    uint32_t first_port;
    uint32_t count = weft_tree_step(routing->state, query, &first_port)->port_count;
    for (uint32_t i = 0; i < count; i++)
        hops[i] = (WeftHop){ .port = (uint16_t)(first_port + i) };
    return count;
}

bool weft_is_any_tree_step(const WeftRouting *routing)
{
    return routing->candidates == candidates;
}

static double evenly(uint64_t end, uint64_t link G_GNUC_UNUSED, uint64_t links)
{
    return (double)end / (double)links;
}

static void count_paths(const WeftRouting *routing, double *paths)
{
    weft_tree_count_paths(routing, evenly, paths);
}

bool weft_random_prepare(WeftRouting *routing, const WeftSettings *settings G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    weft_tree_steps_attach(routing);
    routing->candidates = candidates;
    routing->count_paths = count_paths;
    return true;
}
