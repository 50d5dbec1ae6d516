#include "machines/infiniband/management/management.h"

#include "base/findings.h"
#include "machines/infiniband/management/agents.h"
#include "machines/infiniband/management/hosts.h"
#include "machines/infiniband/management/manager.h"
#include "machines/infiniband/management/queries.h"
#include "machines/infiniband/management/switches.h"
#include "machines/infiniband/perfquery.h"

void weft_ib_management_start(WeftIbRun *run, WeftMachineParts *parts)
{
    const WeftIbPlan *plan = run->plan;
    run->tables = plan->management->has_stand_in_tables ? NULL : plan->tables;
    if (!plan->management->sends_datagrams)
        return;
    WeftIbManagement *management = run->management = g_new(WeftIbManagement, 1);
    *management = (WeftIbManagement){
        .run = run,
        .plan = plan->management,
        .tables = weft_ib_tables_new(plan, plan->management->discovers ? NULL : plan->tables),
        .agents = g_new0(WeftIbAgent, weft_device_count(plan->fabric)),
        .port_states = g_new(uint8_t, plan->fabric->port_count),
    };
    weft_ib_agents_init(management);
    management->managers = g_new(WeftIbManager *, management->plan->seats->len);
    for (uint32_t seat = 0; seat < management->plan->seats->len; seat++)
        management->managers[seat] =
            weft_ib_manager_new(management, weft_ib_seat_host(management->plan, seat));
    management->queries = weft_ib_queries_new(management);
    if (run->tables)
        run->tables = management->tables;
    parts->layer = weft_ib_management_layer(management);
    parts->policy.inspect_at_host = weft_ib_inspect_at_managed_host;
    parts->policy.wake = weft_ib_wake_agents;
    parts->policy.link_down = weft_ib_note_link_down;
}

void weft_ib_management_free(WeftIbManagement *management)
{
    if (!management)
        return;
    for (uint32_t device = 0; device < weft_device_count(management->run->plan->fabric); device++)
        for (size_t i = 0; i < G_N_ELEMENTS(management->agents->outboxes); i++)
            g_queue_clear_full(&management->agents[device].outboxes[i], g_free);
    weft_ib_queries_free(management->queries);
    for (uint32_t seat = 0; seat < management->plan->seats->len; seat++)
        weft_ib_manager_free(management->managers[seat]);
    g_free(management->managers);
    g_free(management->port_states);
    g_free(management->agents);
    g_free(management->tables);
    g_free(management);
}

WeftTime weft_ib_mended_until_ps(const void *context)
{
    const WeftIbRun *run = context;
    const WeftIbManagementPlan *plan = run->plan->management;
    if (!plan->has_stand_in_tables)
        return WEFT_NEVER;
    WeftTime until_ps = 0;
    for (uint32_t seat = 0; seat < plan->seats->len; seat++)
        until_ps = MAX(until_ps, weft_ib_manager_mended_until_ps(run->management->managers[seat]));
    return weft_world_maximum(run->world, until_ps);
}

WeftTime weft_ib_recovery_ps(const void *context)
{
    const WeftIbRun *run = context;
    WeftTime longest_ps = -1;
    for (uint32_t seat = 0; seat < run->plan->management->seats->len; seat++)
        longest_ps = MAX(longest_ps, weft_ib_manager_recovery_ps(run->management->managers[seat]));
    return weft_world_maximum(run->world, longest_ps);
}

bool weft_ib_is_starting(const void *context)
{
    const WeftIbRun *run = context;
    return run->plan->management->discovers &&
           !weft_world_maximum(run->world,
                               weft_ib_manager_has_brought_up(run->management->managers[0]));
}

void weft_ib_return_path(const WeftIbPlan *plan, uint32_t device, const WeftIbMad *mad,
                         uint8_t *port_numbers)
{
    uint32_t manager = weft_ib_manager_host(plan->management, device);
    uint32_t end = mad->method == WEFT_IB_GET_RESPONSE ? mad->hop_count + 1u : mad->hop_pointer;
    for (uint32_t hop = 1; hop < end; hop++) {
        uint32_t port = weft_ib_return_port(plan->fabric, manager, mad, hop);
        port_numbers[hop] = (uint8_t)(weft_local_port(plan->fabric, port) + 1);
    }
}

static json_t *final_counters(const WeftIbRun *run, const WeftNetwork *network, WeftTime now_ps)
{
    const WeftIbManagementPlan *plan = run->plan->management;
    json_t *list = json_array();
    for (guint i = 0; i < plan->counted_ports->len; i++) {
        uint32_t port = g_array_index(plan->counted_ports, uint32_t, i);
        WeftIbCounters counters = weft_ib_final_counters(run, network, port, now_ps);
        weft_world_sum(run->world, &counters, sizeof counters);
        json_array_append_new(
            list, weft_ib_port_counters_to_json(run->plan, port, &counters, plan->counts_extended));
    }
    return list;
}

static void warn_if_helpless(const WeftIbManagement *management, uint32_t seat, json_t *warnings)
{
    const WeftIbPlan *plan = management->run->plan;
    uint32_t port = weft_host_port(plan->fabric, weft_ib_seat_host(management->plan, seat));
    if (management->port_states[port] == WEFT_IB_PORT_DOWN)
        weft_add_finding(warnings, "manager-cut-off",
                         "the subnet manager lost its link at %s, and could do nothing after that; "
                         "choose another infiniband.sm.host",
                         weft_show_time((double)plan->network->down_ps[port]).text);
    else if (weft_ib_manager_has_given_up(management->managers[seat]))
        weft_add_finding(
            warnings, "manager-gave-up",
            "the subnet manager gave up, since its requests went unanswered, so routes may still "
            "lead to a fault; raise infiniband.sm.timeout or infiniband.sm.retries");
}

static void report_manager(const WeftIbManagement *management, uint32_t seat, json_t *result,
                           GError **error)
{
    json_t *own = json_object_get(result, "management");
    warn_if_helpless(management, seat, json_object_get(result, "warnings"));
    weft_ib_manager_report(management->managers[seat], own, error);
}

/* From the one rank that `has_it` to the others. */
static void share_result(const WeftWorld *world, bool has_it, json_t *result)
{
    if (!world)
        return;
    g_autoptr(GArray) text = g_array_new(false, false, 1);
    if (has_it) {
        g_array_set_size(text, (guint)json_dumpb(result, NULL, 0, JSON_COMPACT));
        json_dumpb(result, text->data, text->len, JSON_COMPACT);
    }
    weft_world_gather(world, text);
    json_object_update_new(result, json_loadb(text->data, text->len, 0, NULL));
}

bool weft_ib_management_report(const WeftIbRun *run, const WeftNetwork *network, WeftTime now_ps,
                               json_t *result, GError **error)
{
    const WeftIbManagement *management = run->management;
    json_t *own = json_pack("{s:i, s:n, s:[], s:[], s:o}", "top_lid",
                            (int)weft_ib_top_lid(run->plan), "bring_up", "recoveries", "queries",
                            "perfquery", final_counters(run, network, now_ps));
    json_object_set_new(result, "management", own);
    if (run->plan->management->obstacle)
        weft_add_finding(json_object_get(result, "warnings"), "manager-not-simulated",
                         "no subnet manager is simulated, since %s; after a fault all routes "
                         "change at once, faults.reroute_delay later",
                         run->plan->management->obstacle);
    if (!management)
        return true;
    bool holds_queries = weft_network_holds_host(network, management->plan->host);
    if (holds_queries)
        json_object_set_new(own, "queries", weft_ib_queries_to_json(management->queries));
    share_result(run->world, holds_queries, result);
    for (uint32_t seat = 0; seat < management->plan->seats->len; seat++) {
        bool holds_it = weft_network_holds_host(network, weft_ib_seat_host(management->plan, seat));
        if (holds_it)
            report_manager(management, seat, result, error);
        if (!weft_world_agree(run->world, error))
            return false;
        share_result(run->world, holds_it, result);
    }
    return true;
}
