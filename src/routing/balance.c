/* Two stages. First each destination in turn takes the least loaded paths, and its sources are
 * counted onto them (as in SSSP routing: Hoefler, Schneider and Lumsdaine 2009). Then paths that
 * cross the busiest links move elsewhere, a switch at a time, wherever that evens the load. */
#include "routing/balance.h"

#include "fabric/distance.h"
#include "fabric/names.h"
#include "routing/ways.h"

#include <math.h>
#include <string.h>

enum {
    MAX_ROUNDS = 32,
    /* Later rounds gain little, so a large fabric gets fewer. */
    PORTS_TIMES_HOSTS_IN_ALL_ROUNDS = 1 << 29,
};

/* A link is busy from this share of the busiest one's paths, or with more than a host's own link:
 * one bottleneck that nothing can relieve must not hide the others. */
#define BUSY_SHARE 0.8

/* Two strains closer than this ratio differ by about 0.3% in paths: not worth more work. */
#define WORTHWHILE_STRAIN 0.975

typedef struct {
    const WeftFabric *fabric;
    WeftTable *table;
    WeftWays *ways;
    uint32_t *planes;
    uint32_t *hosts; /* on each switch */
    double *paths;   /* on each link; whole numbers */
    double busy_paths;

    /* By switch, for the destination at hand. */
    WeftWay *taken;
    double *sources; /* whose paths pass through */
    double *cost;    /* of the path from there */
} Balance;

typedef void RouteHost(Balance *balance, uint32_t host);

static void take(Balance *balance, uint32_t at, uint32_t host, WeftWay way)
{
    balance->taken[at] = way;
    weft_table_set(balance->table, at, host, way.port - balance->fabric->first_port[at]);
}

static void count_sources(Balance *balance)
{
    const WeftWays *ways = balance->ways;
    for (uint32_t i = 0; i < ways->reached; i++)
        balance->sources[ways->order[i]] = balance->hosts[ways->order[i]];
    for (uint32_t i = ways->reached - 1; i > 0; i--)
        balance->sources[balance->taken[ways->order[i]].next] += balance->sources[ways->order[i]];
}

static void count_paths(Balance *balance)
{
    const WeftWays *ways = balance->ways;
    count_sources(balance);
    for (uint32_t i = 1; i < ways->reached; i++)
        balance->paths[balance->taken[ways->order[i]].port] += balance->sources[ways->order[i]];
}

static void read_table(Balance *balance, uint32_t host)
{
    const WeftFabric *fabric = balance->fabric;
    const WeftWays *ways = balance->ways;
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        uint32_t port = fabric->first_port[at] + weft_table_port(balance->table, at, host);
        balance->taken[at] = (WeftWay){ port, weft_neighbour(fabric, port) };
    }
}

static void take_given_paths(Balance *balance, uint32_t host)
{
    read_table(balance, host);
    count_paths(balance);
}

static void take_least_loaded_paths(Balance *balance, uint32_t host)
{
    const WeftWays *ways = balance->ways;
    balance->cost[ways->order[0]] = 0;
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        const WeftWay *best = ways->from[at].begin;
        double least = HUGE_VAL;
        for (const WeftWay *way = best; way < ways->from[at].end; way++) {
            double cost = balance->paths[way->port] + balance->cost[way->next];
            if (cost < least) {
                least = cost;
                best = way;
            }
        }
        balance->cost[at] = least;
        take(balance, at, host, *best);
    }
    count_paths(balance);
}

/* So steep that relieving a busier link outweighs loading several quieter ones. */
static double strain(double paths)
{
    double square = paths * paths;
    return square * square * square * square;
}

static double added_strain(const Balance *balance, WeftWay way, double sources, double enough)
{
    double added = 0;
    for (;; way = balance->taken[way.next]) {
        added += strain(balance->paths[way.port] + sources) - strain(balance->paths[way.port]);
        if (way.next == balance->ways->order[0] || added >= enough)
            return added;
    }
}

static void add_sources(Balance *balance, uint32_t at, double sources)
{
    for (; at != balance->ways->order[0]; at = balance->taken[at].next) {
        balance->paths[balance->taken[at].port] += sources;
        balance->sources[at] += sources;
    }
}

static bool crosses_busy_link(const Balance *balance, uint32_t at)
{
    for (; at != balance->ways->order[0]; at = balance->taken[at].next)
        if (balance->paths[balance->taken[at].port] >= balance->busy_paths)
            return true;
    return false;
}

static void reconsider(Balance *balance, uint32_t at, uint32_t host)
{
    double sources = balance->sources[at];
    add_sources(balance, at, -sources);
    /* Rounding must not pass for a gain. */
    double least = added_strain(balance, balance->taken[at], sources, HUGE_VAL) * (1 - 1e-9);
    const WeftWayList *list = &balance->ways->from[at];
    for (const WeftWay *way = list->begin; way < list->end; way++) {
        double added = added_strain(balance, *way, sources, least);
        if (added < least) {
            least = added;
            take(balance, at, host, *way);
        }
    }
    add_sources(balance, at, sources);
}

static void relieve_busy_links(Balance *balance, uint32_t host)
{
    const WeftWays *ways = balance->ways;
    read_table(balance, host);
    count_sources(balance);
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        bool has_choice = ways->from[at].end - ways->from[at].begin > 1;
        if (has_choice && balance->sources[at] > 0 && crosses_busy_link(balance, at))
            reconsider(balance, at, host);
    }
}

static bool refuse_pair(const WeftFabric *fabric, uint32_t from, uint32_t to, GError **error)
{
    g_autofree char *source = NULL;
    g_autofree char *destination = NULL;
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t at = weft_host_switch(fabric, host);
        char **name = at == from ? &source : at == to ? &destination : NULL;
        if (name && !*name)
            *name = weft_device_name(fabric, fabric->switch_count + host);
    }
    return weft_refuse(error,
                       "no path from %s to %s goes up and then down; name other roots, or leave "
                       "them to be found",
                       source, destination);
}

static bool route_every_host(Balance *balance, RouteHost *route_host, GError **error)
{
    const WeftFabric *fabric = balance->fabric;
    for (uint32_t target = 0; target < fabric->switch_count; target++) {
        if (balance->hosts[target] == 0)
            continue;
        weft_ways_find(balance->ways, target);
        for (uint32_t at = 0; at < fabric->switch_count; at++)
            if (balance->ways->distance[at] == WEFT_NONE && balance->hosts[at] > 0 &&
                balance->planes[at] == balance->planes[target])
                return refuse_pair(fabric, at, target, error);
        uint32_t hosts[WEFT_MAX_RADIX], count = weft_hosts_on_switch(fabric, target, hosts);
        for (uint32_t i = 0; i < count; i++)
            route_host(balance, hosts[i]);
    }
    return true;
}

static double total_strain(const Balance *balance)
{
    double total = 0;
    for (uint32_t port = 0; port < balance->fabric->port_count; port++)
        total += strain(balance->paths[port]);
    return total;
}

static double most_paths(const Balance *balance)
{
    double most = 0;
    for (uint32_t port = 0; port < balance->fabric->port_count; port++)
        most = MAX(most, balance->paths[port]);
    return most;
}

/* No link is as busy as a host's own, and the busiest carries just its share of the paths that
 * begin at some switch. */
static bool is_perfect(const Balance *balance)
{
    const WeftFabric *fabric = balance->fabric;
    double most = most_paths(balance);
    g_autofree uint32_t *plane_hosts = g_new0(uint32_t, fabric->switch_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        plane_hosts[balance->planes[at]] += balance->hosts[at];
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t links = 0, all = plane_hosts[balance->planes[at]], own = balance->hosts[at];
        for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++)
            links += weft_is_switch(fabric, weft_neighbour(fabric, port));
        if (links > 0 && most < all && most * links <= (double)own * (all - own))
            return true;
    }
    return false;
}

static double refine(Balance *balance)
{
    const WeftFabric *fabric = balance->fabric;
    uint64_t round_cost = (uint64_t)fabric->port_count * fabric->host_count + 1;
    uint64_t rounds = CLAMP(PORTS_TIMES_HOSTS_IN_ALL_ROUNDS / round_cost, 1, MAX_ROUNDS);
    double before, after = total_strain(balance);
    do {
        if (is_perfect(balance))
            return 0;
        balance->busy_paths = MIN(BUSY_SHARE * most_paths(balance), fabric->host_count);
        route_every_host(balance, relieve_busy_links, NULL);
        before = after;
        after = total_strain(balance);
    } while (after < WORTHWHILE_STRAIN * before && --rounds > 0);
    return is_perfect(balance) ? 0 : after;
}

static double start_and_refine(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks,
                               RouteHost *start, GError **error)
{
    uint32_t plane_count;
    g_autoptr(WeftWays) ways = weft_ways_new(fabric, ranks);
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    g_autofree uint32_t *hosts = weft_hosts_by_switch(fabric);
    g_autofree double *paths = g_new0(double, fabric->port_count);
    g_autofree WeftWay *taken = g_new0(WeftWay, fabric->switch_count);
    g_autofree double *sources = g_new0(double, fabric->switch_count);
    g_autofree double *cost = g_new0(double, fabric->switch_count);
    Balance balance = {
        .fabric = fabric,
        .table = table,
        .ways = ways,
        .planes = planes,
        .hosts = hosts,
        .paths = paths,
        .taken = taken,
        .sources = sources,
        .cost = cost,
    };
    return route_every_host(&balance, start, error) ? refine(&balance) : HUGE_VAL;
}

double weft_balance_table(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks,
                          GError **error)
{
    return start_and_refine(table, fabric, ranks, take_least_loaded_paths, error);
}

double weft_rebalance_table(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks)
{
    return start_and_refine(table, fabric, ranks, take_given_paths, NULL);
}

void weft_keep_better_table(WeftTable *table, double strain, const WeftTable *earlier,
                            double earlier_strain, const WeftFabric *fabric)
{
    bool is_better = strain < WORTHWHILE_STRAIN * earlier_strain;
    g_free(is_better ? earlier->ranks : table->ranks);
    if (!is_better)
        memcpy(table, earlier, weft_table_bytes(table, fabric));
}
