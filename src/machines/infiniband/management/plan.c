/* From the settings to LIDs, tables and a WeftIbManagementPlan. */
#include "config/fidelity.h"
#include "fabric/names.h"
#include "machines/infiniband/link.h"
#include "machines/infiniband/management/management.h"
#include "machines/infiniband/management/seats.h"
#include "machines/infiniband/management/survey.h"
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

static bool has_later_faults(const WeftIbPlan *plan)
{
    const WeftTime *down_ps = plan->network->down_ps;
    for (uint32_t port = 0; down_ps && port < plan->fabric->port_count; port++)
        if (down_ps[port] > 0 && down_ps[port] != WEFT_NEVER)
            return true;
    return false;
}

/* Flows need no addresses, unless the manager must reroute them. */
static bool needs_lids(const WeftIbPlan *plan)
{
    return !weft_asks_for_flows(plan->settings) || plan->lmc > 0 || has_later_faults(plan);
}

bool weft_ib_plan_lids(WeftIbPlan *plan, GError **error)
{
    const WeftFabric *fabric = plan->fabric;
    plan->lmc = (uint32_t)weft_settings_count(plan->settings, "infiniband.lmc");
    if (plan->network->routing->given)
        return take_given_lids(plan, plan->network->routing, error);
    double top_lid = (fabric->host_count + 1.0) * (1u << plan->lmc) + fabric->switch_count - 1;
    bool would_fit = weft_device_count(fabric) <= WEFT_IB_LAST_UNICAST_LID;
    return top_lid <= WEFT_IB_LAST_UNICAST_LID || !needs_lids(plan) ||
           weft_refuse(
               error,
               "%u hosts and %u switches need LIDs up to %.0f, and an InfiniBand subnet has "
               "%d; %smodel=generic runs a fabric of this size, and so does run.fidelity=flow if "
               "nothing fails during the run",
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

static bool read_counted_ports(const WeftIbPlan *plan, GArray **ports, GError **error)
{
    const char *key = "infiniband.perfquery.ports";
    if (g_ascii_strcasecmp(weft_settings_text(plan->settings, key), "all") != 0)
        return read_list(plan, key, weft_find_cabled_port, ports, error);
    *ports = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t port = 0; port < plan->fabric->port_count; port++)
        if (plan->fabric->ports[port].peer != WEFT_NONE)
            g_array_append_val(*ports, port);
    return true;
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
    *own = (WeftIbManagementPlan){
        .discovers = weft_settings_flag(settings, "infiniband.sm.discover"),
        .reroutes = has_later_faults(plan) && !plan->lids &&
                    weft_settings_flag(settings, "infiniband.sm.reroute"),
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
           read_counted_ports(plan, &own->counted_ports, error) &&
           read_list(plan, "infiniband.query.ports", weft_find_cabled_port, &own->queried_ports,
                     error) &&
           read_list(plan, "infiniband.query.chassis", find_device, &own->queried_devices, error);
}

/* The setting that calls for datagrams whatever happens, as a message begins; NULL if none does. */
static const char *datagram_user(const WeftIbManagementPlan *own)
{
    if (own->discovers)
        return "infiniband.sm.discover";
    if (own->queried_ports->len > 0)
        return "infiniband.query.ports";
    return own->queried_devices->len > 0 ? "infiniband.query.chassis" : NULL;
}

static bool has_queries(const WeftIbManagementPlan *own)
{
    return own->queried_ports->len + own->queried_devices->len > 0;
}

/* Those of the start, provided that tables can hold the manager's later routes too. */
static WeftIbTables *compute_own_tables(const WeftIbPlan *plan, GError **error)
{
    const WeftIbManagementPlan *own = plan->management;
    g_autofree WeftIbTables *first =
        weft_ib_tables_compute(plan, plan->network->routing, NULL, error);
    for (guint i = 0; first && own->reroutes && i < own->later_routes->len; i++) {
        const WeftRouting *routing = g_array_index(own->later_routes, WeftLaterRoutes, i).routing;
        if (weft_ib_routes_any_survey(plan, routing))
            continue;
        g_autofree WeftIbTables *later = weft_ib_tables_compute(plan, routing, NULL, error);
        if (!later)
            return NULL;
    }
    return g_steal_pointer(&first);
}

static bool plan_tables(WeftIbPlan *plan, GError **error)
{
    WeftIbManagementPlan *own = plan->management;
    bool carry_data = plan->lmc > 0 || has_queries(own),
         are_needed = carry_data || own->sends_datagrams;
    if (plan->subnets)
        return !are_needed ||
               weft_refuse(error, "weft has forwarding tables and a manager for one subnet only, "
                                  "and routers join several here");
    if (has_later_faults(plan) && !own->reroutes && !keeps_given_tables(plan))
        return !are_needed || weft_refuse(error, "only the manager can change forwarding tables "
                                                 "after a fault; set infiniband.sm.reroute=true");
    if (are_needed || weft_ib_tables_bytes(plan) <= MOST_UNNEEDED_TABLE_BYTES)
        plan->tables = compute_own_tables(plan, carry_data ? error : NULL);
    if (!plan->tables && are_needed && !carry_data) {
        plan->tables = weft_ib_tables_of_shortest_paths(plan, plan->fabric, error);
        own->has_stand_in_tables = plan->tables != NULL;
    }
    return plan->tables || !are_needed;
}

static bool check_query_lanes(const WeftIbPlan *plan, GError **error)
{
    WeftIbHeader query =
        weft_ib_mad_header(&(WeftIbMad){ .management_class = WEFT_IB_CLASS_PERFORMANCE }, 0, 0);
    if (weft_ib_wire_bytes(&query) > plan->network->kinds[0].buffer_bytes)
        return weft_refuse(error, "switch.buffer cannot hold a query of %uB; raise it",
                           weft_ib_wire_bytes(&query));
    for (uint32_t port = 0; port < plan->fabric->port_count; port++)
        if (plan->fabric->ports[port].peer != WEFT_NONE &&
            weft_ib_vl_of(plan, port, 0) == WEFT_IB_MANAGEMENT_VL)
            return weft_refuse(error, "queries travel on service level 0; give it a data VL in "
                                      "infiniband.qos_sl2vl");
    return true;
}

/* What weft's agents and managers cannot do. */
static bool check_limits(const WeftIbPlan *plan, GError **error)
{
    const WeftIbManagementPlan *own = plan->management;
    if (plan->network->queueing == WEFT_QUEUEING_FIFO)
        return weft_refuse(error, "a switch's agents need switch.queueing=voq");
    return !(own->discovers || own->reroutes) || weft_ib_check_reach(plan, error);
}

static bool check_datagrams(const WeftIbPlan *plan, GError **error)
{
    const WeftIbManagementPlan *own = plan->management;
    if (own->timeout_ps <= own->agent_ps)
        return weft_refuse(error, "no answer could come in time; make infiniband.sm.timeout longer "
                                  "than infiniband.agent_delay");
    if (has_queries(own) && !check_query_lanes(plan, error))
        return false;
    return !(own->discovers || own->reroutes) || weft_ib_check_seats(plan, error);
}

/* A fault alone is no cause to refuse a run. */
static void plan_rerouting_if_possible(WeftIbPlan *plan)
{
    WeftIbManagementPlan *own = plan->management;
    g_autoptr(GError) obstacle = NULL;
    if (plan->network->combining_groups > 0)
        weft_refuse(&obstacle, "reductions in switches do not work with management packets");
    else if (check_limits(plan, &obstacle) && plan_tables(plan, &obstacle))
        return;
    own->obstacle = g_strdup(obstacle->message);
    own->reroutes = own->sends_datagrams = false;
}

bool weft_ib_management_plan(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    WeftIbManagementPlan *own = plan->management = g_new(WeftIbManagementPlan, 1);
    if (!read_settings(plan, own, error))
        return false;
    own->later_routes = g_array_ref(setup->later_routes);
    const char *user = datagram_user(own);
    own->sends_datagrams = user || own->reroutes;
    if (own->sends_datagrams)
        weft_ib_seat_managers(plan, own);
    bool is_planned = true;
    if (own->reroutes && !user && plan->lmc == 0)
        plan_rerouting_if_possible(plan);
    else
        is_planned =
            plan_tables(plan, error) && (!own->sends_datagrams || check_limits(plan, error));
    setup->network->reroutes_itself = own->reroutes;
    if (is_planned && (!own->sends_datagrams || check_datagrams(plan, error)))
        return true;
    g_prefix_error(error, "%s: ",
                   user            ? user
                   : plan->lmc > 0 ? "infiniband.lmc"
                                   : "infiniband.sm.reroute");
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
    g_clear_pointer(&own->later_routes, g_array_unref);
    g_clear_pointer(&own->seats, g_array_unref);
    g_free(own->seat_of);
    g_free(own->obstacle);
    g_free(own);
}
