#include "analysis/jobs/loads.h"

#include "base/random.h"
#include "routing/analysis/flow_paths.h"

enum {
    /* The paths that stand for a pair's, where each packet draws a detour. */
    DETOUR_DRAWS = 16,
};

/* Flows to one destination are gathered by their first switch, and then followed together. */
struct WeftCarrier {
    const WeftCluster *cluster;
    WeftWalk walk;
    WeftFlowDraws draws;
    uint32_t destination;
    GArray *senders;  /* a host of each switch that has flows waiting */
    double *waiting;  /* by switch */
    uint32_t *leaves; /* by host */
    WeftLoads loads;
    double work;
};

static uint32_t salt_of_pair(const WeftFlowDraws *draws, uint32_t source, uint32_t destination)
{
    return weft_random_vary(weft_random_vary(source, destination), draws->count);
}

WeftCarrier *weft_carrier_new(const WeftCluster *cluster)
{
    const WeftRouting *routing = cluster->routed.routing;
    const WeftFabric *whole = cluster->anatomy->fabric;
    WeftCarrier *carrier = g_new(WeftCarrier, 1);
    *carrier = (WeftCarrier){ cluster,
                              weft_walk_new(routing, NULL),
                              cluster->routed.hashes,
                              .senders = weft_numbers_new(),
                              .waiting = g_new0(double, whole->switch_count),
                              .leaves = g_new(uint32_t, whole->host_count) };
    for (uint32_t host = 0; host < whole->host_count; host++)
        carrier->leaves[host] = weft_host_switch(whole, host);
    if (carrier->draws.count == 0 && routing->waypoint_count > 0 && !routing->detours_are_optional)
        carrier->draws = (WeftFlowDraws){ DETOUR_DRAWS, .salt = salt_of_pair };
    return carrier;
}

void weft_carrier_free(WeftCarrier *carrier)
{
    weft_walk_clear(&carrier->walk);
    g_array_unref(carrier->senders);
    g_free(carrier->waiting);
    g_free(carrier->leaves);
    g_free(carrier);
}

double weft_carrier_work(const WeftCarrier *carrier)
{
    return carrier->work + carrier->walk.steps;
}

static void follow_waiting(WeftCarrier *carrier)
{
    WeftWalk *walk = &carrier->walk;
    if (carrier->senders->len == 0)
        return;
    weft_walk_begin(
        walk, (WeftWaypoint){ carrier->destination, carrier->leaves[carrier->destination], 1 },
        false);
    for (guint i = 0; i < carrier->senders->len; i++) {
        uint32_t host = walk->source = g_array_index(carrier->senders, uint32_t, i);
        WeftChannelUse *use = weft_walk_from_host(walk, host);
        if (use->links_to_go == WEFT_LOST)
            carrier->loads.lost = (WeftHostPair){ host, carrier->destination };
        else
            use->paths = carrier->waiting[carrier->leaves[host]];
        carrier->waiting[carrier->leaves[host]] = 0;
    }
    weft_walk_spread_paths(walk);
    g_array_set_size(carrier->senders, 0);
}

static bool can_reach(const WeftCarrier *carrier, uint32_t source, uint32_t destination)
{
    const uint32_t *planes = carrier->cluster->planes;
    return source != WEFT_NONE && destination != WEFT_NONE &&
           planes[carrier->leaves[source]] == planes[carrier->leaves[destination]];
}

static void carry(WeftCarrier *carrier, uint32_t source, uint32_t destination, double amount)
{
    const WeftRouting *routing = carrier->walk.routing;
    const uint32_t *leaves = carrier->leaves;
    carrier->work += 1 + 8.0 * carrier->draws.count;
    if (!can_reach(carrier, source, destination)) {
        carrier->loads.lost = (WeftHostPair){ source, destination };
        return;
    }
    if (carrier->draws.count > 0) {
        weft_load_drawn_flow(routing, &carrier->draws, (WeftHostPair){ source, destination },
                             amount, carrier->loads.by_port);
        return;
    }
    if (routing->is_by_destination_switch ? leaves[destination] != leaves[carrier->destination]
                                          : destination != carrier->destination)
        follow_waiting(carrier);
    carrier->destination = destination;
    carrier->loads.by_port[weft_host_port(routing->fabric, source)] += amount;
    carrier->loads
        .by_port[weft_far_port(carrier->cluster, weft_host_port(routing->fabric, destination))] +=
        amount;
    if (carrier->waiting[leaves[source]] == 0)
        weft_numbers_add(carrier->senders, source);
    carrier->waiting[leaves[source]] += amount;
}

/* A borrowed adapter may be in another plane. The data then takes a rail that both nodes have. */
static void carry_on_rail(WeftCarrier *carrier, const WeftJob *job, const uint32_t *from,
                          const uint32_t *to, uint32_t rail, double amount)
{
    uint32_t taken = rail;
    for (uint32_t i = 0; i < job->rails && !can_reach(carrier, from[taken], to[taken]); i++)
        taken = (taken + 1) % job->rails;
    carry(carrier, from[taken], to[taken], amount);
}

/* The hosts of each node that sends on it. */
static GPtrArray *nodes_on_rail(const WeftJob *job, uint32_t rail)
{
    GPtrArray *nodes = g_ptr_array_new();
    for (uint32_t place = 0; place < job->nodes->len; place++)
        if (weft_job_hosts(job, place)[rail] != WEFT_NONE)
            g_ptr_array_add(nodes, weft_job_hosts(job, place));
    return nodes;
}

static void send_rings(const WeftJobPattern *pattern G_GNUC_UNUSED, const WeftJob *job,
                       WeftCarrier *carrier)
{
    for (uint32_t rail = 0; rail < job->rails; rail++) {
        g_autoptr(GPtrArray) ring = nodes_on_rail(job, rail);
        for (guint i = 0; ring->len > 1 && i < ring->len; i++)
            carry_on_rail(carrier, job, ring->pdata[i], ring->pdata[(i + 1) % ring->len], rail, 1);
    }
}

static void send_all_to_all(const WeftJobPattern *pattern G_GNUC_UNUSED, const WeftJob *job,
                            WeftCarrier *carrier)
{
    for (uint32_t rail = 0; rail < job->rails; rail++) {
        g_autoptr(GPtrArray) nodes = nodes_on_rail(job, rail);
        for (guint to = 0; to < nodes->len; to++)
            for (guint from = 0; from < nodes->len; from++)
                if (from != to)
                    carry_on_rail(carrier, job, nodes->pdata[from], nodes->pdata[to], rail,
                                  1.0 / (nodes->len - 1));
    }
}

static void send_demand(const WeftJobPattern *pattern, const WeftJob *job G_GNUC_UNUSED,
                        WeftCarrier *carrier)
{
    const WeftDemand *demand = pattern->demand;
    for (uint32_t from = 0; from < demand->member_count; from++)
        if (weft_demand_has_partner(demand, from) && demand->partners[from] != from)
            carry(carrier, demand->members[from], demand->members[demand->partners[from]],
                  demand->partner_share);
    for (uint32_t to = 0; to < demand->member_count && demand->partner_share < 1; to++)
        for (uint32_t from = 0; from < demand->member_count; from++)
            if (from != to && can_reach(carrier, demand->members[from], demand->members[to]))
                carry(carrier, demand->members[from], demand->members[to],
                      weft_demand_spread_share(demand, from));
}

const WeftJobPattern weft_rings_pattern = { "rings", .send = send_rings };
const WeftJobPattern weft_all_to_all_pattern = { "all-to-all", .send = send_all_to_all };

WeftJobPattern weft_demand_pattern(const char *name, const WeftDemand *demand)
{
    return (WeftJobPattern){ name, send_demand, demand };
}

WeftLoads weft_job_loads(WeftCarrier *carrier, const WeftJob *job, const WeftJobPattern *pattern)
{
    const WeftFabric *fabric = carrier->walk.routing->fabric;
    carrier->loads = (WeftLoads){ g_new0(double, fabric->port_count), { WEFT_NONE, WEFT_NONE } };
    pattern->send(pattern, job, carrier);
    follow_waiting(carrier);
    /* The walk's hosts stood for others, so only its links between switches count. */
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (MAX(port, fabric->ports[port].peer) < weft_host_port(fabric, 0))
            carrier->loads.by_port[port] += carrier->walk.paths[port];
        carrier->walk.paths[port] = 0;
    }
    carrier->work += fabric->port_count;
    return carrier->loads;
}

void weft_loads_clear(WeftLoads *loads)
{
    g_clear_pointer(&loads->by_port, g_free);
}
