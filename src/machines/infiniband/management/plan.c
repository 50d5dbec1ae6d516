/* From the settings to LIDs, tables and a WeftIbManagementPlan. */
#include "fabric/distance.h"
#include "fabric/names.h"
#include "machines/infiniband/link.h"
#include "machines/infiniband/management/management.h"
#include "machines/infiniband/management/state.h"
#include "routing/given/tables.h"

enum {
    /* Larger tables would only miss the cache. Unless something needs them, their entries come
     * straight from the routing. */
    MOST_UNNEEDED_TABLE_BYTES = 1 << 20,
};

/* Service levels, and routes that take over after a fault, serve only a host's first LID. */
static bool take_given_lids(WeftIbPlan *plan, const WeftRouting *routing, GError **error)
{
    if (plan->lmc > 0 && plan->lmc != routing->given->lmc)
        return weft_refuse(error, "infiniband.lmc: routing.tables has LMC %u; leave it out",
                           routing->given->lmc);
    if (weft_settings_flag(plan->settings, "infiniband.sm.discover"))
        return weft_refuse(error, "infiniband.sm.discover: the manager would replace "
                                  "routing.tables with its own; leave one of them out");
    bool stays = weft_settings_is_auto(plan->settings, "routing.algorithm");
    plan->lmc = routing->lane_count == 1 && stays ? routing->given->lmc : 0;
    plan->lids = routing->given->lids;
    plan->top_lid = routing->given->top_lid;
    return true;
}

bool weft_ib_plan_lids(WeftIbPlan *plan, GError **error)
{
    const WeftFabric *fabric = plan->fabric;
    plan->lmc = (uint32_t)weft_settings_count(plan->settings, "infiniband.lmc");
    if (plan->network->routing->given)
        return take_given_lids(plan, plan->network->routing, error);
    double top_lid = (fabric->host_count + 1.0) * (1u << plan->lmc) + fabric->switch_count - 1;
    bool would_fit = weft_device_count(fabric) <= WEFT_IB_LAST_UNICAST_LID;
    return top_lid <= WEFT_IB_LAST_UNICAST_LID ||
           weft_refuse(
               error,
               "%u hosts and %u switches need LIDs up to %.0f, and an InfiniBand subnet has "
               "%d; %smodel=generic runs a fabric of this size",
               fabric->host_count, fabric->switch_count, top_lid, WEFT_IB_LAST_UNICAST_LID,
               would_fit ? "lower infiniband.lmc, or " : "");
}

static bool find_device(const WeftFabric *fabric, const char *text, uint32_t *device,
                        GError **error)
{
    if (weft_find_host(fabric, text, device, NULL)) {
        *device += fabric->switch_count;
        return true;
    }
    return weft_find_switch(fabric, text, device, NULL) ||
           weft_refuse(error, "no host or switch is called '%s'", text);
}

static bool read_list(const WeftIbPlan *plan, const char *key, WeftFinder *find, GArray **list,
                      GError **error)
{
    *list = weft_find_each(plan->fabric, weft_settings_text(plan->settings, key), find, error);
    if (!*list)
        g_prefix_error(error, "%s: ", key);
    return *list != NULL;
}

static bool has_later_faults(const WeftIbPlan *plan)
{
    const WeftTime *down_ps = plan->network->down_ps;
    for (uint32_t port = 0; down_ps && port < plan->fabric->port_count; port++)
        if (down_ps[port] > 0 && down_ps[port] != WEFT_NEVER)
            return true;
    return false;
}

static bool keeps_given_tables(const WeftIbPlan *plan)
{
    return plan->lids && weft_settings_is_auto(plan->settings, "routing.algorithm");
}

bool weft_ib_find_manager(const WeftFabric *fabric, const WeftSettings *settings, uint32_t *host,
                          GError **error)
{
    if (weft_find_host(fabric, weft_settings_text(settings, "infiniband.sm.host"), host, error))
        return true;
    g_prefix_error(error, "infiniband.sm.host: ");
    return false;
}

static bool read_settings(const WeftIbPlan *plan, WeftIbManagementPlan *own, GError **error)
{
    const WeftSettings *settings = plan->settings;
    const WeftRouting *routing = plan->network->routing;
    bool is_asked = has_later_faults(plan) && !plan->lids &&
                    weft_settings_flag(settings, "infiniband.sm.reroute");
    /* A real manager sets up adaptive routing and service levels too, but ours only tables.
     * dfsssp may need its levels only after the fault. */
    bool needs_more = routing->selection == WEFT_SELECT_LEAST_LOADED ||
                      (g_str_equal(routing->name, "dfsssp") && routing->lane_count > 1);
    *own = (WeftIbManagementPlan){
        .discovers = weft_settings_flag(settings, "infiniband.sm.discover"),
        .reroutes = is_asked && !needs_more,
        .cannot_reroute = is_asked && needs_more,
        .most_outstanding = (uint32_t)weft_settings_count(settings, "infiniband.sm.outstanding"),
        .retries = (uint32_t)weft_settings_count(settings, "infiniband.sm.retries"),
        .timeout_ps = weft_settings_time_ps(settings, "infiniband.sm.timeout"),
        .routing_ps = weft_settings_time_ps(settings, "infiniband.sm.routing_time"),
        .agent_ps = weft_settings_time_ps(settings, "infiniband.agent_delay"),
        .query_ps = weft_settings_time_ps(settings, "infiniband.query.at"),
        .counts_extended = weft_settings_flag(settings, "infiniband.perfquery.extended"),
        .salt = (uint32_t)weft_settings_count(settings, "run.seed"),
    };
    return weft_ib_find_manager(plan->fabric, settings, &own->host, error) &&
           read_list(plan, "infiniband.perfquery.ports", weft_find_cabled_port, &own->counted_ports,
                     error) &&
           read_list(plan, "infiniband.query.ports", weft_find_cabled_port, &own->queried_ports,
                     error) &&
           read_list(plan, "infiniband.query.chassis", find_device, &own->queried_devices, error);
}

/* The setting that calls for datagrams, as a message begins; NULL if none does. */
static const char *datagram_user(const WeftIbManagementPlan *own)
{
    if (own->discovers)
        return "infiniband.sm.discover";
    if (own->queried_ports->len > 0)
        return "infiniband.query.ports";
    if (own->queried_devices->len > 0)
        return "infiniband.query.chassis";
    return own->reroutes
               ? "infiniband.sm.reroute (set it to false for routes that change by themselves)"
               : NULL;
}

static bool plan_tables(WeftIbPlan *plan, bool are_needed, GError **error)
{
    if (plan->subnets)
        return !are_needed ||
               weft_refuse(error, "weft has forwarding tables and a manager for one subnet only, "
                                  "and routers join several here");
    if (has_later_faults(plan) && !plan->management->reroutes && !keeps_given_tables(plan))
        return !are_needed || weft_refuse(error, "only the manager can change forwarding tables "
                                                 "after a fault; set infiniband.sm.reroute=true");
    if (are_needed || weft_ib_tables_bytes(plan) <= MOST_UNNEEDED_TABLE_BYTES)
        plan->tables =
            weft_ib_tables_compute(plan, plan->network->routing, NULL, are_needed ? error : NULL);
    return plan->tables || !are_needed;
}

static bool starts_linked(const WeftIbPlan *plan, uint32_t host)
{
    const WeftTime *down_ps = plan->network->down_ps;
    return !down_ps || down_ps[weft_host_port(plan->fabric, host)] > 0;
}

static bool check_reach(const WeftIbPlan *plan, uint32_t manager, GError **error)
{
    const WeftFabric *fabric = plan->fabric;
    if (!starts_linked(plan, manager))
        return weft_refuse(error, "the manager's link is down; choose another infiniband.sm.host");
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    uint32_t start = weft_host_switch(fabric, manager), apart = 0;
    uint32_t reached = weft_switch_distances(fabric, &start, 1, distance, order);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        apart += starts_linked(plan, host) && distance[weft_host_switch(fabric, host)] == WEFT_NONE;
    if (apart > 0)
        return weft_refuse(error,
                           "one manager serves one subnet, and no cables lead from "
                           "infiniband.sm.host to %u of the hosts",
                           apart);
    uint32_t hops = distance[order[reached - 1]] + 2;
    return hops <= WEFT_IB_MAX_DIRECTED_HOPS ||
           weft_refuse(error,
                       "the farthest ports are %u links from infiniband.sm.host, and weft's "
                       "directed routes hold %d",
                       hops, WEFT_IB_MAX_DIRECTED_HOPS);
}

static bool check_query_lanes(const WeftIbPlan *plan, GError **error)
{
    WeftIbHeader query =
        weft_ib_mad_header(&(WeftIbMad){ .management_class = WEFT_IB_CLASS_PERFORMANCE }, 0, 0);
    if (weft_ib_wire_bytes(&query) > plan->network->classes[0].buffer_bytes)
        return weft_refuse(error, "switch.buffer cannot hold a query of %uB; raise it",
                           weft_ib_wire_bytes(&query));
    for (uint32_t port = 0; port < plan->fabric->port_count; port++)
        if (plan->fabric->ports[port].peer != WEFT_NONE &&
            weft_ib_vl_of(plan, port, 0) == WEFT_IB_MANAGEMENT_VL)
            return weft_refuse(error, "queries travel on service level 0; give it a data VL in "
                                      "infiniband.qos_sl2vl");
    return true;
}

static bool check_datagrams(const WeftIbPlan *plan, GError **error)
{
    const WeftIbManagementPlan *own = plan->management;
    if (plan->network->queueing == WEFT_QUEUEING_FIFO)
        return weft_refuse(error, "a switch's agents need switch.queueing=voq");
    if (own->timeout_ps <= own->agent_ps)
        return weft_refuse(error, "no answer could come in time; make infiniband.sm.timeout longer "
                                  "than infiniband.agent_delay");
    if (own->queried_ports->len + own->queried_devices->len > 0 && !check_query_lanes(plan, error))
        return false;
    return !(own->discovers || own->reroutes) || check_reach(plan, own->host, error);
}

bool weft_ib_management_plan(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    WeftIbManagementPlan *own = plan->management = g_new(WeftIbManagementPlan, 1);
    if (!read_settings(plan, own, error))
        return false;
    const char *user = datagram_user(own);
    own->sends_datagrams = user != NULL;
    setup->network->reroutes_itself = own->reroutes;
    if (plan_tables(plan, user || plan->lmc > 0, error) && (!user || check_datagrams(plan, error)))
        return true;
    g_prefix_error(error, "%s: ", user ? user : "infiniband.lmc");
    return false;
}

void weft_ib_management_plan_free(WeftIbPlan *plan)
{
    WeftIbManagementPlan *own = plan->management;
    g_free(plan->tables);
    if (!own)
        return;
    g_clear_pointer(&own->counted_ports, g_array_unref);
    g_clear_pointer(&own->queried_ports, g_array_unref);
    g_clear_pointer(&own->queried_devices, g_array_unref);
    g_free(own);
}
