#include "machines/infiniband/management/seats.h"

#include "fabric/distance.h"

static bool starts_linked(const WeftIbPlan *plan, uint32_t host)
{
    const WeftTime *down_ps = plan->network->down_ps;
    return !down_ps || down_ps[weft_host_port(plan->fabric, host)] > 0;
}

/* For each host, how many hosts it can reach after the last fault, itself included. */
static uint32_t *count_companions(const WeftIbPlan *plan, const GArray *later_routes)
{
    const WeftFabric *last =
        later_routes->len
            ? g_array_index(later_routes, WeftLaterRoutes, later_routes->len - 1).routing->fabric
            : plan->fabric;
    const WeftTime *down_ps = plan->network->down_ps;
    uint32_t piece_count, *companions = g_new0(uint32_t, last->host_count);
    g_autofree uint32_t *pieces = weft_switch_planes(last, &piece_count);
    g_autofree uint32_t *sizes = g_new0(uint32_t, piece_count);
    for (uint32_t host = 0; host < last->host_count; host++) {
        companions[host] = !down_ps || down_ps[weft_host_port(last, host)] == WEFT_NEVER;
        sizes[pieces[weft_host_switch(plan->fabric, host)]] += companions[host];
    }
    for (uint32_t host = 0; host < last->host_count; host++)
        companions[host] *= sizes[pieces[weft_host_switch(plan->fabric, host)]];
    return companions;
}

/* A real site has standby managers, so in each plane one is left with most of the hosts. */
static uint32_t *choose_hosts(const WeftIbPlan *plan, const WeftIbManagementPlan *own,
                              const uint32_t *planes, uint32_t plane_count)
{
    g_autofree uint32_t *companions = count_companions(plan, own->later_routes);
    uint32_t *chosen = g_new(uint32_t, plane_count);
    memset(chosen, 0xff, plane_count * sizeof *chosen);
    for (uint32_t host = 0; host < plan->fabric->host_count; host++) {
        uint32_t *best = &chosen[planes[weft_host_switch(plan->fabric, host)]];
        if (starts_linked(plan, host) &&
            (*best == WEFT_NONE || companions[host] > companions[*best]))
            *best = host;
    }
    if (!weft_settings_is_initial(plan->settings, "infiniband.sm.host") &&
        starts_linked(plan, own->host))
        chosen[planes[weft_host_switch(plan->fabric, own->host)]] = own->host;
    return chosen;
}

static void give_seat(WeftIbManagementPlan *own, uint32_t *plane_seat, uint32_t host)
{
    if (*plane_seat != WEFT_NONE || host == WEFT_NONE)
        return;
    *plane_seat = own->seats->len;
    g_array_append_val(own->seats, host);
}

void weft_ib_seat_managers(const WeftIbPlan *plan, WeftIbManagementPlan *own)
{
    const WeftFabric *fabric = plan->fabric;
    uint32_t plane_count;
    g_autofree uint32_t *planes = weft_switch_planes(fabric, &plane_count);
    g_autofree uint32_t *plane_seats = g_new(uint32_t, plane_count);
    memset(plane_seats, 0xff, plane_count * sizeof *plane_seats);
    own->seats = g_array_new(false, false, sizeof(uint32_t));
    g_autofree uint32_t *hosts = choose_hosts(plan, own, planes, plane_count);
    uint32_t first = planes[weft_host_switch(fabric, own->host)];
    give_seat(own, &plane_seats[first], hosts[first]);
    /* The queries come from there too. */
    if (hosts[first] != WEFT_NONE && weft_settings_is_initial(plan->settings, "infiniband.sm.host"))
        own->host = hosts[first];
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t plane = planes[weft_host_switch(fabric, host)];
        give_seat(own, &plane_seats[plane], hosts[plane]);
    }
    own->seat_of = g_new(uint32_t, weft_device_count(fabric));
    for (uint32_t device = 0; device < weft_device_count(fabric); device++) {
        uint32_t at = weft_is_switch(fabric, device)
                          ? device
                          : weft_host_switch(fabric, device - fabric->switch_count);
        own->seat_of[device] = plane_seats[planes[at]];
    }
}

bool weft_ib_check_seats(const WeftIbPlan *plan, GError **error)
{
    const WeftIbManagementPlan *own = plan->management;
    const WeftFabric *fabric = plan->fabric;
    if (!starts_linked(plan, own->host) &&
        (own->discovers || !weft_settings_is_initial(plan->settings, "infiniband.sm.host")))
        return weft_refuse(error, "the manager's link is down; choose another infiniband.sm.host");
    uint32_t apart = 0;
    for (uint32_t host = 0; own->discovers && host < fabric->host_count; host++)
        apart += starts_linked(plan, host) && own->seat_of[fabric->switch_count + host] > 0;
    return apart == 0 || weft_refuse(error,
                                     "one manager serves one subnet, and no cables lead from "
                                     "infiniband.sm.host to %u of the hosts",
                                     apart);
}

bool weft_ib_check_reach(const WeftIbPlan *plan, GError **error)
{
    const WeftFabric *fabric = plan->fabric;
    const WeftIbManagementPlan *own = plan->management;
    g_autofree uint32_t *starts = g_new0(uint32_t, own->seats->len + 1);
    for (uint32_t seat = 0; seat < own->seats->len; seat++)
        starts[seat] = weft_host_switch(fabric, weft_ib_seat_host(own, seat));
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    uint32_t reached = weft_switch_distances(fabric, starts, own->seats->len, distance, order);
    uint32_t hops = reached ? distance[order[reached - 1]] + 2 : 0;
    return hops <= WEFT_IB_MAX_DIRECTED_HOPS ||
           weft_refuse(error,
                       "the farthest ports are %u links from infiniband.sm.host, and weft's "
                       "directed routes hold %d",
                       hops, WEFT_IB_MAX_DIRECTED_HOPS);
}
