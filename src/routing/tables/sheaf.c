#include "routing/tables/sheaf.h"

#include <math.h>
#include <string.h>

struct WeftSheaf {
    const WeftFabric *fabric;
    WeftTable *table;
    uint32_t *neighbours; /* by port, packed for speed */

    uint32_t target, host_count, hosts[WEFT_MAX_RADIX];
    uint32_t hosts_a_cable; /* into the target, if they are spread evenly */

    uint32_t *sharers;                /* by port: the gathered paths on its link */
    uint32_t *crossed, crossed_count; /* the ports where that is not 0 */

    /* The path that is singled out. Few find a better way, so the others are gathered only then. */
    uint32_t from, host, port;
    bool is_gathered;
    uint32_t *dealt; /* by port of the first switch: the hosts that it sends there */
    uint32_t share;  /* of those, that fills a way; 0 at a later switch */
};

WeftSheaf *weft_sheaf_new(const WeftFabric *fabric, WeftTable *table)
{
    WeftSheaf *sheaf = g_new0(WeftSheaf, 1);
    sheaf->fabric = fabric;
    sheaf->table = table;
    sheaf->sharers = g_new0(uint32_t, fabric->port_count);
    sheaf->crossed = g_new(uint32_t, fabric->port_count);
    sheaf->dealt = g_new(uint32_t, fabric->port_count);
    sheaf->neighbours = g_new(uint32_t, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        sheaf->neighbours[port] = weft_neighbour(fabric, port);
    return sheaf;
}

void weft_sheaf_free(WeftSheaf *sheaf)
{
    g_free(sheaf->sharers);
    g_free(sheaf->crossed);
    g_free(sheaf->dealt);
    g_free(sheaf->neighbours);
    g_free(sheaf);
}

void weft_sheaf_aim(WeftSheaf *sheaf, uint32_t target)
{
    sheaf->target = target;
    sheaf->host_count = weft_hosts_on_switch(sheaf->fabric, target, sheaf->hosts);
    uint32_t cables = weft_count_switch_links(sheaf->fabric, target);
    sheaf->hosts_a_cable = cables ? (sheaf->host_count + cables - 1) / cables : 0;
}

/* The port by which a host's path leaves a switch; WEFT_NONE at the target. */
static uint32_t port_at(const WeftSheaf *sheaf, uint32_t at, uint32_t host)
{
    return at == sheaf->target
               ? WEFT_NONE
               : sheaf->fabric->first_port[at] + weft_table_port(sheaf->table, at, host);
}

static uint32_t port_after(const WeftSheaf *sheaf, uint32_t port, uint32_t host)
{
    return port_at(sheaf, sheaf->neighbours[port], host);
}

/* Counts the paths to all hosts but one, which may be WEFT_NONE, and returns the most on a link.
 * They advance side by side, so that their reads of the table overlap. */
static uint32_t gather(WeftSheaf *sheaf, uint32_t from, uint32_t left_out)
{
    uint32_t *sharers = sheaf->sharers, *crossed = sheaf->crossed;
    for (uint32_t i = 0, count = sheaf->crossed_count; i < count; i++)
        sharers[crossed[i]] = 0;
    uint32_t host_count = sheaf->host_count, crossed_count = 0, most = 0, at[WEFT_MAX_RADIX];
    for (uint32_t i = 0; i < host_count; i++)
        at[i] = sheaf->hosts[i] == left_out ? sheaf->target : from;
    for (bool has_advanced = true; has_advanced;) {
        has_advanced = false;
        for (uint32_t i = 0; i < host_count; i++) {
            uint32_t port = port_at(sheaf, at[i], sheaf->hosts[i]);
            if (port == WEFT_NONE)
                continue;
            crossed[crossed_count] = port;
            crossed_count += sharers[port]++ == 0;
            most = MAX(most, sharers[port]);
            at[i] = sheaf->neighbours[port];
            has_advanced = true;
        }
    }
    sheaf->crossed_count = crossed_count;
    return most;
}

/* What lies on a path. */
typedef struct {
    uint32_t most_sharers;
    uint64_t crowding; /* steep, so that the most shared link counts most */
    double paths;
} Company;

static Company company_from(const WeftSheaf *sheaf, uint32_t port, uint32_t host,
                            const double *paths)
{
    Company company = { 0 };
    for (; port != WEFT_NONE; port = port_after(sheaf, port, host)) {
        uint64_t sharers = sheaf->sharers[port];
        company.most_sharers = MAX(company.most_sharers, sheaf->sharers[port]);
        company.crowding += sharers * sharers * sharers;
        company.paths += paths ? paths[port] : 0;
    }
    return company;
}

static void add_paths(const WeftSheaf *sheaf, uint32_t port, uint32_t host, double sources,
                      double *paths)
{
    for (; port != WEFT_NONE; port = port_after(sheaf, port, host))
        paths[port] += sources;
}

/* The port of a way that is less crowded than the host's own, or else its own. */
static uint32_t least_crowded(WeftSheaf *sheaf, uint32_t from, uint32_t host,
                              const WeftWayList *ways, const double *paths)
{
    gather(sheaf, from, host);
    uint32_t best = port_at(sheaf, from, host);
    Company least = company_from(sheaf, best, host, NULL);
    least.paths = -HUGE_VAL; /* no move for the load alone, so that the moves come to an end */
    for (const WeftWay *way = ways->begin; way < ways->end; way++) {
        Company company = company_from(sheaf, way->port, host, paths);
        if (company.crowding < least.crowding ||
            (company.crowding == least.crowding && company.paths < least.paths)) {
            least = company;
            best = way->port;
        }
    }
    return best;
}

bool weft_sheaf_spread(WeftSheaf *sheaf, uint32_t from, const WeftWayList *ways, double sources,
                       double *paths)
{
    uint32_t way_count = (uint32_t)(ways->end - ways->begin);
    uint32_t even = MAX((sheaf->host_count + way_count - 1) / way_count, sheaf->hosts_a_cable);
    if (way_count == 1 || gather(sheaf, from, WEFT_NONE) <= even)
        return false;
    bool has_moved = false;
    for (uint32_t i = 0, settled = 0; settled < sheaf->host_count;
         i = (i + 1) % sheaf->host_count, settled++) {
        uint32_t host = sheaf->hosts[i], own = port_at(sheaf, from, host);
        if (company_from(sheaf, own, host, NULL).most_sharers <= even)
            continue;
        uint32_t best = least_crowded(sheaf, from, host, ways, paths);
        if (best != own) {
            add_paths(sheaf, own, host, -sources, paths);
            add_paths(sheaf, best, host, sources, paths);
            weft_table_set(sheaf->table, from, host, best - sheaf->fabric->first_port[from]);
            has_moved = true;
            settled = 0;
        }
        gather(sheaf, from, WEFT_NONE);
    }
    return has_moved;
}

void weft_sheaf_single_out(WeftSheaf *sheaf, uint32_t from, uint32_t at, uint32_t host)
{
    const WeftFabric *fabric = sheaf->fabric;
    sheaf->from = from;
    sheaf->host = host;
    sheaf->port = port_at(sheaf, at, host);
    sheaf->is_gathered = false;
    sheaf->share = 0;
    if (at != from)
        return;
    memset(&sheaf->dealt[fabric->first_port[at]], 0, weft_radix(fabric, at) * sizeof *sheaf->dealt);
    for (uint32_t i = 0; i < sheaf->host_count; i++)
        sheaf->dealt[port_at(sheaf, at, sheaf->hosts[i])]++;
    sheaf->share = MAX(sheaf->dealt[sheaf->port], sheaf->hosts_a_cable);
}

bool weft_sheaf_admits(WeftSheaf *sheaf, WeftWay way, uint32_t extra)
{
    if (!sheaf->is_gathered)
        gather(sheaf, sheaf->from, sheaf->host);
    sheaf->is_gathered = true;
    return company_from(sheaf, way.port, sheaf->host, NULL).most_sharers <=
           company_from(sheaf, sheaf->port, sheaf->host, NULL).most_sharers + extra;
}

bool weft_sheaf_fills(const WeftSheaf *sheaf, WeftWay way, uint32_t extra)
{
    return sheaf->share > 0 && sheaf->dealt[way.port] >= sheaf->share + extra;
}
