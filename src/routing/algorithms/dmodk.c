/* Destination-mod-k (Zahavi 2010): the links above each group of a fat tree take the destinations
 * in turn, going up and coming down, so neighbouring destinations never share one. */
#include "routing/algorithms/algorithms.h"
#include "routing/algorithms/tree_steps.h"

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    hops[0] = (WeftHop){ .port = (uint16_t)weft_tree_port_in_turn(routing->state, query) };
    return 1;
}

bool weft_is_dmodk(const WeftRouting *routing)
{
    return routing->candidates == candidates;
}

static double in_turn(uint64_t end, uint64_t link, uint64_t links)
{
    uint64_t hosts = (end + links - 1 - link) / links;
    return (double)hosts;
}

static void count_paths(const WeftRouting *routing, double *paths)
{
    weft_tree_count_paths(routing, in_turn, paths);
}

bool weft_dmodk_prepare(WeftRouting *routing, const WeftSettings *settings G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    weft_tree_steps_attach(routing);
    routing->candidates = candidates;
    routing->count_paths = count_paths;
    return true;
}
