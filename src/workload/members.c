#include "workload/members.h"

#include "fabric/distance.h"
#include "fabric/names.h"
#include "fabric/planes.h"
#include "workload/planes.h"

#include <stdlib.h>

/* Traffic that is not placed has all of traffic.hosts that the pool leaves it. */
static GArray *select_free_hosts(const WeftHostPool *pool, const WeftSettings *settings,
                                 GError **error)
{
    GArray *hosts =
        weft_select_hosts(pool->fabric, weft_settings_text(settings, "traffic.hosts"), error);
    if (!hosts) {
        g_prefix_error(error, "traffic.hosts: ");
        return NULL;
    }
    guint kept = 0;
    for (guint i = 0; i < hosts->len; i++)
        if (!pool->is_withheld || !pool->is_withheld[g_array_index(hosts, uint32_t, i)])
            g_array_index(hosts, uint32_t, kept++) = g_array_index(hosts, uint32_t, i);
    if (kept > 0 || hosts->len == 0)
        return g_array_set_size(hosts, kept);
    g_array_unref(hosts);
    weft_refuse(error, "the other classes leave it no host; give them fewer with job.ranks, or "
                       "share hosts by giving it traffic.hosts of its own");
    return NULL;
}

static bool has_ranks(const WeftTraffic *traffic)
{
    return traffic->collective.kind || traffic->graph || traffic->pattern->motif;
}

/* In the order of the ranks, for one rail after another. */
static GArray *place_hosts(WeftTraffic *traffic, const WeftHostPool *pool,
                           const WeftSettings *settings, GError **error)
{
    WeftPlacement *placement = &traffic->placement;
    uint32_t own_ranks = traffic->graph ? traffic->graph->rank_count : 0;
    if (traffic->pattern->motif && weft_settings_is_auto(settings, "job.ranks"))
        own_ranks = weft_motif_rank_count(traffic->pattern->motif, settings);
    uint32_t nic_count = traffic->graph ? traffic->graph->last_nic + 1 : 1;
    if (!weft_place_ranks(placement, pool, settings, own_ranks, nic_count, traffic->seed, error))
        return NULL;
    if (weft_settings_count(settings, "job.ranks_per_host") > 1 && !has_ranks(traffic)) {
        weft_refuse(error, "job.ranks_per_host: %s traffic runs between hosts, one rank on each",
                    traffic->pattern->name);
        return NULL;
    }
    GArray *hosts = g_array_new(false, false, sizeof(uint32_t));
    for (size_t rail = 0; rail < placement->rail_count; rail++)
        for (uint32_t rank = 0; rank < placement->rank_count; rank++)
            if (rank == 0 || placement->hosts[rank] != placement->hosts[rank - 1])
                g_array_append_val(hosts, placement->hosts[rail * placement->rank_count + rank]);
    return hosts;
}

bool weft_choose_members(WeftTraffic *traffic, const WeftHostPool *pool,
                         const WeftSettings *settings, GError **error)
{
    WeftDemand *demand = &traffic->demand;
    if (pool->fabric->host_count == 0)
        return weft_refuse(error, "the fabric has no hosts, so there is no traffic to simulate");
    WeftHostPool shared = { pool->fabric, pool->is_cut_off, pool->is_withheld, NULL };
    GArray *hosts = weft_asks_for_placement(settings) ? place_hosts(traffic, pool, settings, error)
                    : weft_lacks_adapters(&shared, settings)
                        ? place_hosts(traffic, &shared, settings, error)
                        : select_free_hosts(pool, settings, error);
    if (!hosts)
        return false;
    demand->member_count = hosts->len;
    demand->members = (uint32_t *)(void *)g_array_free(hosts, false);
    demand->partners = g_new(uint32_t, demand->member_count);
    for (uint32_t i = 0; i < demand->member_count; i++)
        demand->partners[i] = WEFT_NONE;
    demand->partner_share = 1;
    demand->include_self = weft_settings_flag(settings, "traffic.include_self");
    return demand->member_count > 0 || weft_refuse(error, "traffic.hosts selects no host");
}

static bool count_senders(WeftTraffic *traffic, GError **error)
{
    WeftDemand *demand = &traffic->demand;
    /* Ranks that all share one host need no network, but loads are shares of a sender's rate. */
    if (has_ranks(traffic) && demand->member_count == 1) {
        demand->partners[0] = 0;
        demand->partner_share = 1;
        traffic->sender_count = 1;
        return true;
    }
    for (uint32_t i = 0; i < demand->member_count; i++) {
        if (demand->partners[i] == i && !demand->include_self)
            demand->partners[i] = WEFT_NONE;
        traffic->sender_count += weft_is_sender(demand, i);
    }
    if (traffic->sender_count > 0 && (demand->member_count > 1 || demand->include_self))
        return true;
    return weft_refuse(error,
                       "under %s traffic no host here has another to send to; choose other "
                       "hosts or another pattern, or set traffic.include_self=true",
                       traffic->pattern->name);
}

bool weft_check_members_reach(const WeftDemand *demand, const WeftFabric *fabric, GError **error)
{
    uint32_t plane_count = 0, first = demand->members[0];
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    for (uint32_t i = 1; i < demand->member_count; i++) {
        uint32_t other = demand->members[i];
        if (planes[weft_host_switch(fabric, other)] == planes[weft_host_switch(fabric, first)])
            continue;
        g_autofree char *from = weft_device_name(fabric, fabric->switch_count + first);
        g_autofree char *to = weft_device_name(fabric, fabric->switch_count + other);
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAULT,
                    "%s cannot reach %s: the fabric falls into %u planes with no cable between "
                    "them; choose the hosts of one with traffic.hosts",
                    from, to, plane_count);
        return false;
    }
    return true;
}

bool weft_pair_up_members(WeftTraffic *traffic, const WeftPatternInput *input, GError **error)
{
    if (weft_planes_meet_at_nodes(input->fabric))
        return weft_pair_up_in_planes(traffic->pattern, input, error) &&
               count_senders(traffic, error);
    return traffic->pattern->pair_up(input, error) && count_senders(traffic, error) &&
           weft_check_members_reach(&traffic->demand, input->fabric, error);
}

/* A pattern pairs up a placed job's hosts in the order of its ranks, but a demand's must rise. */
static void sort_members(WeftDemand *demand, uint32_t host_count)
{
    size_t bytes = demand->member_count * sizeof(uint32_t);
    g_autofree uint32_t *members = g_memdup2(demand->members, bytes);
    g_autofree uint32_t *partners = g_memdup2(demand->partners, bytes);
    g_autofree uint32_t *places = g_new(uint32_t, host_count);
    for (uint32_t first = 0, end; first < demand->member_count; first = end) {
        end = weft_demand_plane_end(demand, first);
        qsort(demand->members + first, end - first, sizeof(uint32_t), weft_compare_numbers);
    }
    for (uint32_t i = 0; i < demand->member_count; i++)
        places[demand->members[i]] = i;
    for (uint32_t i = 0; i < demand->member_count; i++)
        demand->partners[places[members[i]]] =
            partners[i] == WEFT_NONE ? WEFT_NONE : places[members[partners[i]]];
}

bool weft_settle_placement(WeftTraffic *traffic, const WeftFabric *fabric, GError **error)
{
    const WeftPlacement *placement = &traffic->placement;
    if (!placement->hosts)
        return true;
    if (has_ranks(traffic) && traffic->demand.member_count < placement->host_count)
        return weft_refuse(error, "the job's hosts lie in several planes with no cable between "
                                  "them; choose the hosts of one with traffic.hosts");
    uint32_t root = 0;
    while (root + 1 < placement->rank_count &&
           placement->host_places[root] < traffic->collective.root)
        root++;
    traffic->collective.root = root;
    sort_members(&traffic->demand, fabric->host_count);
    return true;
}

/* For each member, its index among those that stay, or WEFT_NONE. One that would be alone in its
 * plane goes too. */
static uint32_t place_survivors(const WeftDemand *demand, const bool *is_cut_off, uint32_t *places)
{
    uint32_t kept = 0;
    for (uint32_t first = 0, end; first < demand->member_count; first = end) {
        end = weft_demand_plane_end(demand, first);
        uint32_t left = 0;
        for (uint32_t i = first; i < end; i++)
            left += !is_cut_off[demand->members[i]];
        bool is_alone = left == 1 && !demand->include_self;
        for (uint32_t i = first; i < end; i++)
            places[i] = is_alone || is_cut_off[demand->members[i]] ? WEFT_NONE : kept++;
    }
    return kept;
}

bool weft_traffic_exclude(WeftTraffic *traffic, const bool *is_cut_off, GError **error)
{
    /* A placement has passed them over already. */
    if (!is_cut_off || traffic->placement.hosts)
        return true;
    WeftDemand *demand = &traffic->demand;
    g_autofree uint32_t *places = g_new0(uint32_t, demand->member_count);
    uint32_t kept = place_survivors(demand, is_cut_off, places);
    for (uint32_t i = 0; i < demand->member_count; i++) {
        if (places[i] == WEFT_NONE)
            continue;
        demand->members[places[i]] = demand->members[i];
        if (demand->planes)
            demand->planes[places[i]] = demand->planes[i];
        uint32_t partner = demand->partners[i];
        /* Under multicast any other member can stand for the rest. */
        if (partner != WEFT_NONE)
            partner = demand->is_multicast ? places[i] == 0 : places[partner];
        demand->partners[places[i]] = partner;
    }
    demand->member_count = kept;
    traffic->collective.root = places[traffic->collective.root];
    traffic->sender_count = 0;
    if (count_senders(traffic, NULL))
        return true;
    g_set_error(
        error, WEFT_ERROR, WEFT_ERROR_FAULT,
        "the faults cut off every sender of this %s traffic, or its partner; choose other hosts",
        traffic->pattern->name);
    return false;
}
