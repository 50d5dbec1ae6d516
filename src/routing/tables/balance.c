/* Two stages. First each destination in turn takes the least loaded paths, and its sources are
 * counted onto them (as in SSSP routing: Hoefler, Schneider and Lumsdaine 2009). Then paths that
 * cross the busiest links move elsewhere, a switch at a time, wherever that evens the load.
 *
 * An even load from all pairs may still send one leaf's traffic to another over a few links, and a
 * job has only a few leaves. So in a tree, paths make for their hosts' descents (see descents.h),
 * each leaf's sheaves are spread (see sheaf.h), and the second stage keeps them so. */
#include "routing/tables/balance.h"

#include "fabric/distance.h"
#include "fabric/names.h"
#include "routing/tables/balance_steps.h"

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

/* A sheaf gives way only for a link with so many times the paths of a host's own. */
#define OVERLOAD 1.15

static void take_given_paths(WeftBalance *balance, const uint32_t *hosts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        weft_read_ways(balance, hosts[i]);
        weft_add_up_paths(balance);
    }
}

static void spread_sheaves(WeftBalance *balance, const uint32_t *hosts G_GNUC_UNUSED,
                           uint32_t count G_GNUC_UNUSED)
{
    const WeftWays *ways = balance->ways;
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        if (balance->hosts[at] > 0)
            balance->has_moved |= weft_sheaf_spread(balance->sheaf, at, &ways->from[at],
                                                    balance->hosts[at], balance->paths);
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

static bool route_every_host(WeftBalance *balance, WeftBalanceStep *step, GError **error)
{
    const WeftFabric *fabric = balance->fabric;
    for (uint32_t target = 0, hosts_done = 0; target < fabric->switch_count; target++) {
        if (balance->hosts[target] == 0)
            continue;
        weft_report_step(balance->table->steps, "balancing routes", hosts_done, fabric->host_count);
        hosts_done += balance->hosts[target];
        weft_ways_find(balance->ways, target);
        for (uint32_t at = 0; at < fabric->switch_count; at++)
            if (balance->ways->distance[at] == WEFT_NONE && balance->hosts[at] > 0 &&
                balance->planes[at] == balance->planes[target])
                return refuse_pair(fabric, at, target, error);
        uint32_t hosts[WEFT_MAX_RADIX], count = weft_hosts_on_switch(fabric, target, hosts);
        if (balance->sheaf)
            weft_sheaf_aim(balance->sheaf, target);
        step(balance, hosts, count);
    }
    return true;
}

static double total_strain(const WeftBalance *balance)
{
    double total = 0;
    for (uint32_t port = 0; port < balance->fabric->port_count; port++)
        total += weft_strain(balance->paths[port]);
    return total;
}

static double most_paths(const WeftBalance *balance)
{
    double most = 0;
    for (uint32_t port = 0; port < balance->fabric->port_count; port++)
        most = MAX(most, balance->paths[port]);
    return most;
}

/* No link is as busy as a host's own, and the busiest carries just its share of the paths that
 * begin at some switch. */
static bool is_perfect(const WeftBalance *balance)
{
    const WeftFabric *fabric = balance->fabric;
    double most = most_paths(balance);
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t links = weft_count_switch_links(fabric, at);
        uint32_t all = balance->plane_hosts[balance->planes[at]], own = balance->hosts[at];
        if (links > 0 && most < all && most * links <= (double)own * (all - own))
            return true;
    }
    return false;
}

static bool spares_every_link(const WeftBalance *balance)
{
    const WeftFabric *fabric = balance->fabric;
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++)
        if (balance->paths[port] > 0 &&
            balance->paths[port] >= weft_spared_paths(balance, fabric->ports[port].device))
            return false;
    return true;
}

static double refine(WeftBalance *balance)
{
    const WeftFabric *fabric = balance->fabric;
    uint64_t round_cost = (uint64_t)fabric->port_count * fabric->host_count + 1;
    uint64_t rounds = CLAMP(PORTS_TIMES_HOSTS_IN_ALL_ROUNDS / round_cost, 1, MAX_ROUNDS);
    double before, after = total_strain(balance);
    do {
        if (is_perfect(balance))
            return 0;
        if (spares_every_link(balance))
            return after;
        balance->busy_paths = MIN(BUSY_SHARE * most_paths(balance), fabric->host_count);
        route_every_host(balance, weft_relieve_busy_links, NULL);
        before = after;
        after = total_strain(balance);
    } while (after < WORTHWHILE_STRAIN * before && --rounds > 0);
    return is_perfect(balance) ? 0 : after;
}

/* A descent carries nearly as many paths as its host's own link, and holds nobody back. */
static double refine_tree(WeftBalance *balance)
{
    if (is_perfect(balance))
        return 0;
    route_every_host(balance, spread_sheaves, NULL);
    /* A leaf that moved its own paths may have moved others' that pass through it. */
    if (balance->has_moved) {
        memset(balance->paths, 0, balance->fabric->port_count * sizeof *balance->paths);
        route_every_host(balance, take_given_paths, NULL);
    }
    balance->spared_load = 1;
    refine(balance);
    balance->spared_load = OVERLOAD;
    balance->may_share = true;
    return refine(balance);
}

static double start_and_refine(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks,
                               bool is_filled, GError **error)
{
    uint32_t plane_count;
    g_autoptr(WeftWays) ways = weft_ways_new(fabric, ranks);
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    g_autofree uint32_t *hosts = weft_hosts_by_switch(fabric);
    g_autofree uint32_t *plane_hosts = g_new0(uint32_t, plane_count);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        plane_hosts[planes[at]] += hosts[at];
    g_autofree double *paths = g_new0(double, fabric->port_count);
    g_autofree WeftWay *taken = g_new0(WeftWay, fabric->switch_count);
    g_autofree double *sources = g_new0(double, fabric->switch_count);
    g_autofree double *cost = g_new0(double, fabric->switch_count);
    g_autofree double *prices = g_new0(double, fabric->port_count);
    g_autofree uint32_t *fullest = g_new0(uint32_t, fabric->switch_count);
    g_autoptr(WeftDescents) descents = weft_descents_new(fabric);
    bool is_tree = descents != NULL;
    g_autoptr(WeftSheaf) sheaf = is_tree ? weft_sheaf_new(fabric, table) : NULL;
    WeftBalance balance = {
        .fabric = fabric,
        .table = table,
        .ways = ways,
        .planes = planes,
        .plane_hosts = plane_hosts,
        .hosts = hosts,
        .paths = paths,
        .prices = is_tree ? prices : paths,
        .descents = descents,
        .sheaf = sheaf,
        .fullest = fullest,
        .taken = taken,
        .sources = sources,
        .cost = cost,
    };
    WeftBalanceStep *start = is_filled ? take_given_paths
                             : is_tree ? weft_take_paths_to_descents
                                       : weft_take_least_loaded_paths;
    if (!route_every_host(&balance, start, error))
        return HUGE_VAL;
    return is_tree ? refine_tree(&balance) : refine(&balance);
}

double weft_balance_table(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks,
                          GError **error)
{
    return start_and_refine(table, fabric, ranks, false, error);
}

double weft_rebalance_table(WeftTable *table, const WeftFabric *fabric, const uint64_t *ranks)
{
    return start_and_refine(table, fabric, ranks, true, NULL);
}

void weft_keep_better_table(WeftTable *table, double strain, const WeftTable *earlier,
                            double earlier_strain, const WeftFabric *fabric)
{
    bool is_better = strain < WORTHWHILE_STRAIN * earlier_strain;
    g_free(is_better ? earlier->ranks : table->ranks);
    if (!is_better)
        memcpy(table, earlier, weft_table_bytes(table, fabric));
}
