#include "machines/infiniband/management/seats.h"

#include "fabric/distance.h"

static bool starts_linked(const WeftIbPlan *plan, uint32_t host)
{
    const WeftTime *down_ps = plan->network->down_ps;
    return !down_ps || down_ps[weft_host_port(plan->fabric, host)] > 0;
}

static void offer_seat(const WeftIbPlan *plan, WeftIbManagementPlan *own, uint32_t *plane_seat,
                       uint32_t host)
{
    if (*plane_seat != WEFT_NONE || !starts_linked(plan, host))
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
    offer_seat(plan, own, &plane_seats[planes[weft_host_switch(fabric, own->host)]], own->host);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        offer_seat(plan, own, &plane_seats[planes[weft_host_switch(fabric, host)]], host);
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
