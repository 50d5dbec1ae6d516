/* Minimal routing on a dragonfly: to a gateway, over one global link, and to the destination.
 *
 * In a group without spines, the hop after a global link would wait for the same links as the hop
 * before one, so it takes the next lane. With spines those are hops down and up, and need none. */
#include "fabric/dragonfly.h"
#include "routing/algorithms/algorithms.h"
#include "routing/tables/ways.h"

/* The first link from a gateway on that skips so many groups. May be past the last link. */
static uint32_t first_link_from(const WeftDragonfly *dragonfly, uint32_t gateway, uint32_t skipped)
{
    uint32_t others = dragonfly->groups - 1, first = weft_first_link_of_gateway(dragonfly, gateway);
    return first + (skipped + others - first % others) % others;
}

static size_t own_global_links(const WeftDragonfly *dragonfly, uint32_t gateway, uint32_t skipped,
                               WeftHop *hops)
{
    uint32_t first = weft_first_link_of_gateway(dragonfly, gateway);
    uint32_t end = weft_first_link_of_gateway(dragonfly, gateway + 1);
    size_t count = 0;
    for (uint32_t link = first_link_from(dragonfly, gateway, skipped); link < end;
         link += dragonfly->groups - 1)
        hops[count++] =
            (WeftHop){ .port = (uint16_t)(weft_first_global_port(dragonfly) + link - first) };
    return count;
}

static size_t towards_gateways(const WeftDragonfly *dragonfly, uint32_t from, uint32_t skipped,
                               WeftHop *hops)
{
    size_t count = 0;
    for (uint32_t link = skipped; link < weft_global_link_count(dragonfly);) {
        uint32_t gateway = weft_gateway_of_link(dragonfly, link);
        uint32_t to = weft_first_gateway(dragonfly) + gateway;
        hops[count++] = (WeftHop){ .port = (uint16_t)weft_group_port(dragonfly, from, to) };
        link = first_link_from(dragonfly, gateway + 1, skipped);
    }
    return count;
}

/* From a leaf to any spine, or from a spine to any leaf. */
static size_t any_of_first_ports(uint32_t count, WeftHop *hops)
{
    for (uint32_t port = 0; port < count; port++)
        hops[port] = (WeftHop){ .port = (uint16_t)port };
    return count;
}

static size_t within_group(const WeftDragonfly *dragonfly, uint32_t from, uint32_t to,
                           WeftHop *hops)
{
    if (dragonfly->spines && from < dragonfly->leaves)
        return any_of_first_ports(dragonfly->spines, hops);
    hops[0] = (WeftHop){ .port = (uint16_t)weft_group_port(dragonfly, from, to) };
    return 1;
}

/* The parts of a path that may need lanes of their own. */
typedef enum {
    OUTWARD, /* up to and over the global link */
    ACROSS,  /* down from a spine that lacks the global link wanted, as at a waypoint */
    HOME,    /* in the destination's group */
} Stretch;

static size_t find_hops(const WeftDragonfly *dragonfly, const WeftRouteQuery *query, WeftHop *hops,
                        Stretch *stretch)
{
    uint32_t size = weft_group_size(dragonfly), from = query->at % size;
    uint32_t group = query->at / size, far_group = query->destination_switch / size;
    *stretch = group == far_group ? HOME : OUTWARD;
    if (group == far_group)
        return within_group(dragonfly, from, query->destination_switch % size, hops);

    uint32_t skipped = (far_group + dragonfly->groups - group - 1) % dragonfly->groups;
    uint32_t first_gateway = weft_first_gateway(dragonfly);
    size_t count =
        from < first_gateway ? 0 : own_global_links(dragonfly, from - first_gateway, skipped, hops);
    if (count > 0)
        return count;
    if (from < dragonfly->leaves)
        return towards_gateways(dragonfly, from, skipped, hops);
    *stretch = ACROSS;
    return any_of_first_ports(dragonfly->leaves, hops);
}

/* The lane of a packet's last phase, on a routing whose earlier phases take `lanes_before`. */
static uint32_t last_phase_lane(const WeftDragonfly *dragonfly, Stretch stretch,
                                uint32_t lanes_before)
{
    if (stretch == ACROSS)
        return 0;
    return lanes_before + (stretch == HOME && !dragonfly->spines);
}

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const WeftDragonfly *dragonfly = &routing->fabric->dragonfly;
    Stretch stretch = OUTWARD;
    size_t count = find_hops(dragonfly, query, hops, &stretch);
    /* The way to a waypoint ends with a global link, so it needs only one lane. */
    uint32_t lane =
        query->to_waypoint ? 0 : last_phase_lane(dragonfly, stretch, routing->waypoint_count > 0);
    for (size_t i = 0; i < count; i++)
        hops[i].lane = (uint8_t)lane;
    return count;
}

typedef struct {
    const WeftFabric *fabric;
    double *paths;
    double *entering; /* by switch: the hosts whose paths enter its group there */
} PathCount;

/* Follows the paths from `senders` hosts to `receivers`, up to a global link or to their end. */
// NOLINTNEXTLINE(misc-no-recursion): two hops deep at most
static void follow(const PathCount *count, WeftRouteQuery query, double senders, double receivers)
{
    const WeftFabric *fabric = count->fabric;
    uint32_t at = query.at, size = weft_group_size(&fabric->dragonfly);
    WeftHop hops[WEFT_MAX_CANDIDATES];
    Stretch stretch = OUTWARD;
    size_t ways = find_hops(&fabric->dragonfly, &query, hops, &stretch);
    for (size_t i = 0; i < ways; i++) {
        uint32_t port = fabric->first_port[at] + hops[i].port;
        count->paths[port] += senders / (double)ways * receivers;
        query.at = weft_neighbour(fabric, port);
        if (query.at / size != at / size)
            count->entering[query.at] += senders / (double)ways;
        else if (query.at != query.destination_switch)
            follow(count, query, senders / (double)ways, receivers);
    }
}

static void count_paths(const WeftRouting *routing, double *paths)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t size = weft_group_size(&fabric->dragonfly);
    g_autofree uint32_t *hosts_on = weft_hosts_by_switch(fabric);
    g_autofree uint32_t *hosts_in = g_new0(uint32_t, fabric->dragonfly.groups);
    g_autofree double *entering = g_new0(double, fabric->switch_count);
    PathCount count = { .fabric = fabric, .entering = entering };
    count.paths = paths;
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        hosts_in[at / size] += hosts_on[at];
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        for (uint32_t group = 0; hosts_on[at] && group < fabric->dragonfly.groups; group++)
            if (group != at / size)
                follow(&count, (WeftRouteQuery){ .at = at, .destination_switch = group * size },
                       hosts_on[at], hosts_in[group]);
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        for (uint32_t to = at - at % size; to / size == at / size; to++)
            if (to != at && hosts_on[to])
                follow(&count, (WeftRouteQuery){ .at = at, .destination_switch = to },
                       entering[at] + hosts_on[at], hosts_on[to]);
}

bool weft_minimal_prepare(WeftRouting *routing, const WeftSettings *settings G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    routing->candidates = candidates;
    routing->count_paths = count_paths;
    routing->lane_count =
        last_phase_lane(&routing->fabric->dragonfly, HOME, routing->waypoint_count > 0) + 1;
    routing->is_deadlock_free = true;
    return true;
}
