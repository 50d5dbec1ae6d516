#include "routing/analysis/flow_paths.h"

#include "fabric/distance.h"
#include "routing/analysis/trip.h"
#include "routing/draws.h"

enum {
    /* Some tenths of a second's work. */
    MOST_PATHS = 1 << 21,
    /* A few seconds' work. */
    MOST_CHECKED_PATHS = 1 << 24,
    /* The destinations of each member at which a choice is looked for. */
    PROBES = 16,
};

typedef struct {
    const WeftRouting *routing;
    const WeftFlowDraws *draws;
    double *carried; /* NULL to look for a choice only */
    bool had_choice;
} Follower;

static void follow(Follower *follower, WeftRouteQuery query, uint32_t salt, double bits_per_s)
{
    const WeftRouting *routing = follower->routing;
    const WeftFlowDraws *draws = follower->draws;
    while (draws->port && follower->carried && query.at != query.destination_switch) {
        uint32_t port = draws->port(draws->context, query.at, query.destination, salt);
        follower->carried[port] += bits_per_s;
        query.at = weft_neighbour(routing->fabric, port);
    }
    WeftTrip trip = { routing, .query = query };
    if (weft_can_detour(routing, query.at) && query.at != query.destination_switch)
        trip.waypoint = &routing->waypoints[weft_drawn_waypoint(routing, salt)];
    WeftHop hops[WEFT_MAX_CANDIDATES];
    for (size_t count; (count = weft_trip_hops(&trip, hops)) > 0;) {
        uint32_t port = weft_trip_take(&trip, hops[weft_drawn_place(salt, trip.query.at, count)]);
        follower->had_choice |= count > 1;
        if (follower->carried)
            follower->carried[port] += bits_per_s;
    }
}

static void add_flow(Follower *follower, uint32_t source, uint32_t destination, double bits_per_s)
{
    const WeftFabric *fabric = follower->routing->fabric;
    const WeftFlowDraws *draws = follower->draws;
    WeftRouteQuery query = weft_first_query(fabric, source, destination);
    for (uint32_t i = 0; i < draws->count; i++)
        follow(follower, query, draws->salt(draws, source, destination) + i,
               bits_per_s / draws->count);
    if (!follower->carried)
        return;
    follower->carried[weft_host_port(fabric, source)] += bits_per_s;
    follower->carried[fabric->ports[weft_host_port(fabric, destination)].peer] += bits_per_s;
}

void weft_load_drawn_flow(const WeftRouting *routing, const WeftFlowDraws *draws, WeftHostPair pair,
                          double amount, double *carried)
{
    add_flow(&(Follower){ routing, draws, .carried = carried }, pair.source, pair.destination,
             amount);
}

/* A choice that these few flows never meet is too rare to matter. */
static bool meets_a_choice(const WeftRouting *routing, const WeftDemand *demand)
{
    Follower follower = { .routing = routing, .draws = &demand->draws };
    uint32_t count = demand->member_count;
    for (uint32_t member = 0; member < count && !follower.had_choice; member++)
        for (uint32_t probe = 0; probe < PROBES; probe++) {
            uint32_t other = weft_random_below(weft_random_vary(member, probe), count);
            add_flow(&follower, demand->members[member], demand->members[other], 0);
        }
    return follower.had_choice;
}

bool weft_flows_have_own_paths(const WeftRouting *routing, const WeftDemand *demand)
{
    const WeftFlowDraws *draws = &demand->draws;
    if (draws->count == 0 || demand->is_multicast || routing->may_lack_routes)
        return false;
    if (demand->partner_share >= 1)
        return true;
    return (double)demand->member_count * demand->member_count * draws->count <= MOST_PATHS &&
           (draws->port || routing->waypoint_count > 0 || meets_a_choice(routing, demand));
}

void weft_load_flow_paths(const WeftRouting *routing, const WeftDemand *demand,
                          const double *bits_per_s, double *carried)
{
    Follower follower = { .routing = routing, .draws = &demand->draws };
    follower.carried = carried;
    for (uint32_t member = 0; member < demand->member_count; member++) {
        uint32_t host = demand->members[member];
        double rate = bits_per_s[weft_host_port(routing->fabric, host)];
        if (weft_demand_has_partner(demand, member))
            add_flow(&follower, host, demand->members[demand->partners[member]],
                     demand->partner_share * rate);
        double each = weft_demand_spread_share(demand, member) * rate;
        for (uint32_t other = 0; each > 0 && other < demand->member_count; other++)
            if (other != member || demand->include_self)
                add_flow(&follower, host, demand->members[other], each);
    }
}

void weft_count_drawn_paths(const WeftRouting *routing, const WeftFlowDraws *draws,
                            WeftRouteCheck *check)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t hosts = fabric->host_count;
    if (!check->is_complete || draws->count == 0 ||
        (double)hosts * hosts * draws->count > MOST_CHECKED_PATHS)
        return;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, NULL);
    memset(check->paths, 0, fabric->port_count * sizeof *check->paths);
    Follower follower = { routing, draws, .carried = check->paths };
    for (uint32_t to = 0; to < hosts; to++) {
        weft_report_step(routing->steps, "hashing the pairs", to, hosts);
        for (uint32_t from = 0; from < hosts; from++)
            if (from != to && weft_is_counted(check->is_counted, from) &&
                weft_is_counted(check->is_counted, to) &&
                planes[weft_host_switch(fabric, from)] == planes[weft_host_switch(fabric, to)])
                add_flow(&follower, from, to, 1);
    }
    weft_find_busiest_link(fabric, check);
}
