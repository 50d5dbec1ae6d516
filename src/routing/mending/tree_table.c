#include "routing/mending/tree_table.h"

#include "routing/tables/balance.h"
#include "routing/tables/ranks.h"
#include "routing/tables/ways.h"

enum {
    MOST_PORTS_TIMES_HOSTS = 1 << 25, /* about 2,000 hosts, and a third of a second */
};

/* A switch that has lost its way down may have a longer one, which no host's packet takes. */
static uint32_t port_among_ways(const WeftWays *ways, uint32_t at, uint32_t local_port)
{
    if (ways->distance[at] == WEFT_NONE)
        return local_port;
    for (const WeftWay *way = ways->from[at].begin; way < ways->from[at].end; way++)
        if (weft_local_port(ways->fabric, way->port) == local_port)
            return local_port;
    return weft_local_port(ways->fabric, ways->from[at].begin->port);
}

static void copy_routes(WeftTable *table, const WeftRouting *mended, const uint64_t *ranks)
{
    const WeftFabric *remnant = mended->fabric;
    g_autoptr(WeftWays) ways = weft_ways_new(remnant, ranks);
    g_autofree WeftHop *hops = g_new(WeftHop, WEFT_MAX_CANDIDATES);
    WeftRouteQuery query = { .destination_switch = WEFT_NONE };
    for (; query.destination < remnant->host_count; query.destination++) {
        uint32_t leaf = weft_host_switch(remnant, query.destination);
        if (leaf != query.destination_switch)
            weft_ways_find(ways, query.destination_switch = leaf);
        for (query.at = 0; query.at < remnant->switch_count; query.at++) {
            if (query.at == leaf)
                continue;
            mended->candidates(mended, &query, hops);
            weft_table_set(table, query.at, query.destination,
                           port_among_ways(ways, query.at, hops[0].port));
        }
    }
}

WeftTable *weft_even_out_small_tree(const WeftRouting *mended)
{
    const WeftFabric *remnant = mended->fabric;
    WeftTable *table = (double)remnant->port_count * remnant->host_count <= MOST_PORTS_TIMES_HOSTS
                           ? weft_table_new(mended, NULL)
                           : NULL;
    if (!table)
        return NULL;
    g_autofree uint64_t *ranks = weft_ranks_by_level(remnant);
    copy_routes(table, mended, ranks);
    weft_rebalance_table(table, remnant, ranks);
    return table;
}
