/* Two stages. First each destination in turn takes the least loaded paths, and its sources are
 * counted onto them (as in SSSP routing: Hoefler, Schneider and Lumsdaine 2009). Then paths that
 * cross the busiest links move elsewhere, a switch at a time, wherever that evens the load.
 *
 * An even load from all pairs may still send one leaf's traffic to another over a few links, and a
 * job has only a few leaves. So in a tree, paths make for their hosts' descents (see descents.h),
 * each leaf's sheaves are spread (see sheaf.h), and the second stage keeps them so. */
#include "routing/balance.h"

#include "fabric/distance.h"
#include "fabric/names.h"
#include "routing/descents.h"
#include "routing/sheaf.h"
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

/* In a tree, a path first joins its host's descent, then avoids the links of the leaf's other
 * hosts, and only then looks at the load. These tolls keep that order, and their sums exact. */
#define OWN_DESCENT_TOLL (-0x1p48)
#define NEIGHBOUR_TOLL 0x1p34

/* A sheaf gives way only for a link with so many times the paths of a host's own, and only if the
 * move cuts its strain to this share, as a way with a tenth fewer paths does. */
#define OVERLOAD 1.15
#define STRAIN_WORTH_SHARING 0.5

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
} Balance;

/* Works on the routes to the hosts of the ways' target. */
typedef void Step(Balance *balance, const uint32_t *hosts, uint32_t count);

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

static void take_given_paths(Balance *balance, const uint32_t *hosts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        read_table(balance, hosts[i]);
        count_paths(balance);
    }
}

static void take_cheapest_paths(Balance *balance, uint32_t host)
{
    const WeftWays *ways = balance->ways;
    balance->cost[ways->order[0]] = 0;
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        const WeftWay *best = ways->from[at].begin;
        double least = HUGE_VAL;
        for (const WeftWay *way = best; way < ways->from[at].end; way++) {
            double cost = balance->prices[way->port] + balance->cost[way->next];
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

static void take_least_loaded_paths(Balance *balance, const uint32_t *hosts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        take_cheapest_paths(balance, hosts[i]);
}

static void add_tolls(Balance *balance, const GArray *ports, double toll)
{
    for (guint i = 0; i < ports->len; i++)
        balance->prices[g_array_index(ports, uint32_t, i)] += toll;
}

static void take_paths_to_descents(Balance *balance, const uint32_t *hosts, uint32_t count)
{
    const WeftWays *ways = balance->ways;
    g_autoptr(GPtrArray) descents = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    memcpy(balance->prices, balance->paths, balance->fabric->port_count * sizeof(double));
    for (uint32_t i = 0; i < count; i++) {
        g_ptr_array_add(descents, weft_next_descent(balance->descents, ways));
        add_tolls(balance, descents->pdata[i], NEIGHBOUR_TOLL);
    }
    for (uint32_t i = 0; i < count; i++) {
        add_tolls(balance, descents->pdata[i], OWN_DESCENT_TOLL);
        take_cheapest_paths(balance, hosts[i]);
        add_tolls(balance, descents->pdata[i], -OWN_DESCENT_TOLL);
        for (const uint32_t *at = ways->order + 1; at < ways->order + ways->reached; at++)
            if (balance->sources[*at] > 0)
                balance->prices[balance->taken[*at].port] += balance->sources[*at] + NEIGHBOUR_TOLL;
    }
}

static void spread_sheaves(Balance *balance, const uint32_t *hosts G_GNUC_UNUSED,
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

static double spared_paths(const Balance *balance, uint32_t at)
{
    return balance->spared_load * balance->plane_hosts[balance->planes[at]];
}

static bool crosses_busy_link(const Balance *balance, uint32_t at)
{
    double busy_paths = MAX(balance->busy_paths, spared_paths(balance, at));
    for (; at != balance->ways->order[0]; at = balance->taken[at].next)
        if (balance->paths[balance->taken[at].port] >= busy_paths)
            return true;
    return false;
}

static void find_fullest_sources(Balance *balance)
{
    const WeftWays *ways = balance->ways;
    uint32_t *fullest = balance->fullest;
    for (uint32_t i = 0; i < ways->reached; i++)
        fullest[ways->order[i]] = ways->order[i];
    for (uint32_t i = ways->reached - 1; i > 0; i--) {
        uint32_t at = ways->order[i], next = balance->taken[at].next;
        if (balance->hosts[fullest[at]] > balance->hosts[fullest[next]])
            fullest[next] = fullest[at];
    }
}

static void reconsider(Balance *balance, uint32_t at, uint32_t host)
{
    double sources = balance->sources[at];
    add_sources(balance, at, -sources);
    WeftWay best = balance->taken[at];
    /* Rounding must not pass for a gain. */
    double least = added_strain(balance, best, sources, HUGE_VAL) * (1 - 1e-9);
    double worth_sharing = balance->may_share ? STRAIN_WORTH_SHARING * least : 0;
    WeftSheaf *sheaf = balance->sheaf;
    /* Above the leaves, one sheaf stands for all that pass. */
    if (sheaf)
        weft_sheaf_single_out(sheaf, balance->fullest[at], at, host);
    const WeftWayList *list = &balance->ways->from[at];
    for (const WeftWay *way = list->begin; way < list->end; way++) {
        if (sheaf && weft_sheaf_fills(sheaf, *way, balance->may_share))
            continue;
        double added = added_strain(balance, *way, sources, least);
        if (added < least && (!sheaf || weft_sheaf_admits(sheaf, *way, added < worth_sharing))) {
            least = added;
            best = *way;
        }
    }
    take(balance, at, host, best);
    add_sources(balance, at, sources);
}

/* A parent that none of the host's paths cross keeps its quietest cable ready for them. */
static void take_quietest_link(Balance *balance, uint32_t at, uint32_t host)
{
    const WeftWayList *list = &balance->ways->from[at];
    for (const WeftWay *way = list->begin; way < list->end; way++)
        if (balance->paths[way->port] < balance->paths[balance->taken[at].port])
            take(balance, at, host, *way);
}

static void move_off_busy_links(Balance *balance, uint32_t host)
{
    const WeftWays *ways = balance->ways;
    read_table(balance, host);
    count_sources(balance);
    if (balance->sheaf)
        find_fullest_sources(balance);
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        bool has_choice = ways->from[at].end - ways->from[at].begin > 1;
        if (has_choice && balance->sources[at] > 0 && crosses_busy_link(balance, at))
            reconsider(balance, at, host);
        else if (balance->sheaf && balance->sources[at] == 0 && ways->distance[at] == 1)
            take_quietest_link(balance, at, host);
    }
}

static void relieve_busy_links(Balance *balance, const uint32_t *hosts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        move_off_busy_links(balance, hosts[i]);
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

static bool route_every_host(Balance *balance, Step *step, GError **error)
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
        if (balance->sheaf)
            weft_sheaf_aim(balance->sheaf, target);
        step(balance, hosts, count);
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
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint32_t links = 0, all = balance->plane_hosts[balance->planes[at]],
                 own = balance->hosts[at];
        for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++)
            links += weft_is_switch(fabric, weft_neighbour(fabric, port));
        if (links > 0 && most < all && most * links <= (double)own * (all - own))
            return true;
    }
    return false;
}

static bool spares_every_link(const Balance *balance)
{
    const WeftFabric *fabric = balance->fabric;
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++)
        if (balance->paths[port] > 0 &&
            balance->paths[port] >= spared_paths(balance, fabric->ports[port].device))
            return false;
    return true;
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
        if (spares_every_link(balance))
            return after;
        balance->busy_paths = MIN(BUSY_SHARE * most_paths(balance), fabric->host_count);
        route_every_host(balance, relieve_busy_links, NULL);
        before = after;
        after = total_strain(balance);
    } while (after < WORTHWHILE_STRAIN * before && --rounds > 0);
    return is_perfect(balance) ? 0 : after;
}

/* A descent carries nearly as many paths as its host's own link, and holds nobody back. */
static double refine_tree(Balance *balance)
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
    g_auto(WeftTiers) tiers = weft_find_tiers(fabric);
    bool is_tree = tiers.is_tree && !tiers.top_is_meshed;
    g_autoptr(WeftDescents) descents = is_tree ? weft_descents_new(&tiers) : NULL;
    g_autoptr(WeftSheaf) sheaf = is_tree ? weft_sheaf_new(fabric, table) : NULL;
    Balance balance = {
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
    Step *start = is_filled ? take_given_paths
                  : is_tree ? take_paths_to_descents
                            : take_least_loaded_paths;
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
