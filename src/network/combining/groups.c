#include "network/combining/groups.h"

#include "fabric/names.h"
#include "routing/trees/aggregation_tree.h"
#include "workload/nccl/kernel.h"

#define PREFIX "collective.algorithm: " WEFT_IN_SWITCH " "

static void free_group(void *context)
{
    WeftGroup *group = context;
    weft_combining_tree_free(group->tree);
    g_free(group->up_ports);
    g_free(group->hosts);
    g_free(group);
}

static WeftGroups *new_groups(const WeftNetworkParameters *network, const WeftSettings *settings,
                              GError **error)
{
    if (network->queueing == WEFT_QUEUEING_FIFO) {
        weft_refuse(error, PREFIX "copies a packet to several outputs; set switch.queueing=voq");
        return NULL;
    }
    if (network->kinds[0].service_ps > 0) {
        weft_refuse(error, PREFIX "needs switches without servers; leave switch.service at 0");
        return NULL;
    }
    const WeftFabric *fabric = network->routing->fabric;
    WeftGroups *groups = g_new(WeftGroups, 1);
    *groups = (WeftGroups){ fabric, weft_settings_time_ps(settings, "switch.combine_delay"),
                            g_ptr_array_new_with_free_func(free_group),
                            g_new0(uint32_t, fabric->port_count) };
    return groups;
}

static bool span(WeftGroups *groups, WeftGroup *group, GError **error)
{
    const WeftFabric *fabric = groups->fabric;
    g_autofree uint8_t *roles = g_new0(uint8_t, fabric->host_count);
    for (uint32_t i = 0; i < group->host_count; i++) {
        uint32_t host = group->hosts[i];
        if (roles[host]) {
            g_autofree char *name = weft_device_name(fabric, fabric->switch_count + host);
            return weft_refuse(error,
                               PREFIX "takes one rank of a group from each host, and %s has "
                                      "several; set job.ranks_per_host=1, or choose another",
                               name);
        }
        roles[host] = WEFT_BRANCH_CONTRIBUTES | WEFT_BRANCH_RECEIVES;
    }
    group->up_ports =
        weft_aggregation_up_ports(fabric, group->hosts, group->host_count, groups->trees_at);
    group->combining.tree = group->tree = weft_combining_tree_new(fabric, group->up_ports, roles);
    return group->tree || weft_refuse(error, PREFIX "needs a tree of links that joins a group's "
                                                    "hosts; keep traffic.hosts to one plane");
}

WeftGroup *weft_groups_find(const WeftGroups *groups, uint32_t traffic_class, uint32_t communicator)
{
    for (guint i = 0; i < groups->list->len; i++) {
        WeftGroup *group = groups->list->pdata[i];
        if (group->traffic_class == traffic_class && group->communicator == communicator)
            return group;
    }
    return NULL;
}

static bool add_group(WeftGroups **groups, WeftNetworkParameters *network, uint32_t traffic_class,
                      const char *class_name, const WeftCollective *collective, GError **error)
{
    if (!*groups)
        *groups = new_groups(network, collective->settings, error);
    if (!*groups)
        return false;
    WeftGroup *group = weft_groups_find(*groups, traffic_class, collective->communicator);
    if (!group && (*groups)->list->len == WEFT_MAX_GROUPS)
        return weft_refuse(error, PREFIX "has room for %d groups, and this run needs more",
                           WEFT_MAX_GROUPS);
    if (!group) {
        group = g_new(WeftGroup, 1);
        *group = (WeftGroup){
            .traffic_class = traffic_class,
            .communicator = collective->communicator,
            .class_name = class_name,
            .hosts = g_memdup2(collective->hosts, collective->rank_count * sizeof(uint32_t)),
            .host_count = collective->rank_count,
            .window_packets =
                (uint32_t)weft_settings_count(collective->settings, "collective.window"),
            .combining.number = network->combining_groups++,
        };
        g_ptr_array_add((*groups)->list, group);
    }
    group->reductions[collective->kind] = weft_reduction_of(collective);
    return group->tree || span(*groups, group, error);
}

bool weft_groups_add(WeftGroups **groups, WeftNetworkParameters *network, uint32_t traffic_class,
                     const char *class_name, const WeftCollective *collective, GError **error)
{
    if (weft_is_aggregation(collective->algorithm) && !weft_collective_is_idle(collective))
        return add_group(groups, network, traffic_class, class_name, collective, error);
    if (!collective->kernel || !collective->kernel->algorithm->uses_switches)
        return true;
    const WeftTeams *teams = &collective->kernel->teams;
    g_autofree uint32_t *hosts = g_new(uint32_t, teams->count);
    WeftCollective rail = *collective;
    rail.rank_count = teams->count;
    rail.hosts = hosts;
    for (uint32_t place = 0; place < teams->most_size; place++) {
        for (uint32_t team = 0; team < teams->count; team++)
            hosts[team] = collective->hosts[weft_team_member(teams, team, place)];
        rail.communicator = weft_rail_group(collective, place);
        if (!add_group(groups, network, traffic_class, class_name, &rail, error))
            return false;
    }
    return true;
}

void weft_groups_free(WeftGroups *groups)
{
    if (!groups)
        return;
    g_ptr_array_unref(groups->list);
    g_free(groups->trees_at);
    g_free(groups);
}
