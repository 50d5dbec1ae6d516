/* What the steps of balance.c share. */
#pragma once

#include "routing/tables/descents.h"
#include "routing/tables/sheaf.h"

typedef struct {
    const WeftFabric *fabric;
    WeftTable *table;
    WeftWays *ways;
    uint32_t *planes, *plane_hosts;
    uint32_t *hosts; /* on each switch */
    double *paths;   /* on each link; whole numbers */
    double *prices;  /* of each link to a new path: its paths, and in a tree its tolls too */
    double busy_paths;
    double spared_load; /* no link is busy below so many times the paths of a host's own */

    /* NULL unless the fabric is a tree. */
    WeftDescents *descents;
    WeftSheaf *sheaf;
    bool may_share; /* one more path of a sheaf on a link, to relieve an overload */
    bool has_moved;

    /* By switch, for the destination at hand. */
    WeftWay *taken;
    double *sources;   /* whose paths pass through */
    uint32_t *fullest; /* the switch with the most of those sources */
    double *cost;      /* of the path from there */
} WeftBalance;

/* Works on the routes to the hosts of the ways' target. */
typedef void WeftBalanceStep(WeftBalance *balance, const uint32_t *hosts, uint32_t count);

WeftBalanceStep weft_take_least_loaded_paths, weft_take_paths_to_descents, weft_relieve_busy_links;

static inline void weft_take_way(WeftBalance *balance, uint32_t at, uint32_t host, WeftWay way)
{
    balance->taken[at] = way;
    weft_table_set(balance->table, at, host, way.port - balance->fabric->first_port[at]);
}

static inline void weft_count_sources(WeftBalance *balance)
{
    const WeftWays *ways = balance->ways;
    for (uint32_t i = 0; i < ways->reached; i++)
        balance->sources[ways->order[i]] = balance->hosts[ways->order[i]];
    for (uint32_t i = ways->reached - 1; i > 0; i--)
        balance->sources[balance->taken[ways->order[i]].next] += balance->sources[ways->order[i]];
}

static inline void weft_add_up_paths(WeftBalance *balance)
{
    const WeftWays *ways = balance->ways;
    weft_count_sources(balance);
    for (uint32_t i = 1; i < ways->reached; i++)
        balance->paths[balance->taken[ways->order[i]].port] += balance->sources[ways->order[i]];
}

static inline void weft_read_ways(WeftBalance *balance, uint32_t host)
{
    const WeftFabric *fabric = balance->fabric;
    const WeftWays *ways = balance->ways;
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        uint32_t port = fabric->first_port[at] + weft_table_port(balance->table, at, host);
        balance->taken[at] = (WeftWay){ port, weft_neighbour(fabric, port) };
    }
}

/* So steep that relieving a busier link outweighs loading several quieter ones. */
static inline double weft_strain(double paths)
{
    double square = paths * paths;
    return square * square * square * square;
}

static inline double weft_spared_paths(const WeftBalance *balance, uint32_t at)
{
    return balance->spared_load * balance->plane_hosts[balance->planes[at]];
}
