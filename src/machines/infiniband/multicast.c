#include "machines/infiniband/multicast.h"

#include "config/classes.h"
#include "fabric/names.h"
#include "machines/infiniband/forwarding.h"
#include "machines/infiniband/link.h"
#include "machines/infiniband/routers.h"
#include "network/switch/switch.h"
#include "network/switch/switch_ends.h"
#include "workload/traffic.h"

/* A group's LID is the first multicast one plus the number of its class. */
typedef struct WeftIbGroups {
    WeftMulticastTree *trees[WEFT_MAX_CLASSES]; /* NULL for a class of unicast traffic */
} Groups;

static WeftMulticastTree *span_group(const WeftMachineSetup *setup, uint32_t traffic_class,
                                     GError **error)
{
    if (setup->network->queueing == WEFT_QUEUEING_FIFO) {
        weft_refuse(error, "switch.queueing: under fifo a packet waits for one output, but a "
                           "multicast packet must wait for several; choose voq");
        return NULL;
    }
    const WeftDemand *demand = setup->demands[traffic_class];
    if (demand->members)
        return weft_multicast_tree_new(setup->routing, demand->members, demand->member_count);
    g_autoptr(WeftSettings) settings = weft_settings_copy(setup->class_settings[traffic_class]);
    WeftTraffic traffic;
    WeftMulticastTree *tree = NULL;
    if (weft_traffic_init(&traffic, &(WeftHostPool){ .fabric = setup->intact }, settings, error) &&
        weft_traffic_exclude(&traffic, setup->is_cut_off, error))
        tree = weft_multicast_tree_new(setup->routing, traffic.demand.members,
                                       traffic.demand.member_count);
    weft_traffic_clear(&traffic);
    return tree;
}

static uint32_t sl_of(const WeftMachineSetup *setup, uint32_t traffic_class)
{
    return (uint32_t)weft_settings_count(setup->class_settings[traffic_class], "infiniband.sl");
}

static bool shares_a_vl(const WeftIbPlan *plan, const WeftMachineSetup *setup, uint32_t group)
{
    const WeftFabric *fabric = plan->fabric;
    for (uint32_t other = 0; other < setup->transport->class_count; other++) {
        uint32_t sl = sl_of(setup, group), other_sl = sl_of(setup, other);
        for (uint32_t port = 0; other != group && port < weft_host_port(fabric, 0); port++)
            if (weft_multicast_tree_joins_switches(plan->groups->trees[group], port) &&
                weft_ib_vl_of(plan, port, sl) == weft_ib_vl_of(plan, port, other_sl))
                return true;
    }
    return false;
}

/* A tree has no cycle by itself, but it may turn where other routes must not. */
static void add_to_routes(WeftRouting *routing, WeftMulticastTree *tree)
{
    if (!routing->trees)
        routing->trees = g_ptr_array_new();
    g_ptr_array_add(routing->trees, tree);
    routing->is_deadlock_free = false;
}

bool weft_ib_plan_groups(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    for (uint32_t i = 0; i < setup->transport->class_count; i++) {
        if (!weft_traffic_is_multicast(setup->class_settings[i]))
            continue;
        if (!plan->groups)
            plan->groups = g_new0(Groups, 1);
        plan->groups->trees[i] = span_group(setup, i, error);
        if (!plan->groups->trees[i])
            return false;
        if (shares_a_vl(plan, setup, i))
            add_to_routes(setup->routing, plan->groups->trees[i]);
    }
    return true;
}

void weft_ib_groups_free(Groups *groups)
{
    for (uint32_t i = 0; groups && i < WEFT_MAX_CLASSES; i++)
        weft_multicast_tree_free(groups->trees[i]);
    g_free(groups);
}

const WeftMulticastTree *weft_ib_group_tree(const WeftIbPlan *plan, uint32_t traffic_class)
{
    return plan->groups->trees[traffic_class];
}

void weft_ib_address_group(const WeftIbPlan *plan, WeftPacket *packet, WeftIbHeader *header)
{
    const WeftMulticastTree *tree = plan->groups->trees[header->rdma.traffic_class];
    /* Until a copy's last link, so that its fate hangs on no one receiver's. */
    packet->destination = packet->source;
    header->dlid = (uint16_t)(WEFT_IB_FIRST_MULTICAST_LID + header->rdma.traffic_class);
    header->details.destination_qp = WEFT_RDMA_MULTICAST_QP;
    header->has_grh = true;
    header->details.more_receivers = (uint16_t)(tree->member_count - 2);
}

static void send_branch(const WeftIbRun *run, WeftZone *zone, const WeftMulticastTree *tree,
                        uint32_t index, uint32_t port)
{
    WeftPacket *packet = weft_packet(zone, index);
    weft_ib_header(packet)->details.more_receivers = (uint16_t)(tree->receivers[port] - 1);
    weft_address_to_peer(zone, packet, port);
    if (run->routers)
        weft_ib_leave_router(run, port, packet);
    if (weft_ib_leave_by(run, zone, index, port) != WEFT_TAKEN)
        weft_switch_send(zone, index, (WeftChannel){ port, packet->out_lane });
}

uint32_t weft_ib_forward_multicast(const WeftIbRun *run, WeftZone *zone, uint32_t index)
{
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftMulticastTree *tree =
        run->plan->groups->trees[weft_ib_header(packet)->dlid - WEFT_IB_FIRST_MULTICAST_LID];
    const uint32_t *first_port = &zone->fabric->first_port[zone->device];
    uint32_t in_port = packet->in_port, last = WEFT_NONE;
    for (uint32_t port = first_port[0]; port < first_port[1]; port++) {
        if (port == in_port || tree->receivers[port] == 0)
            continue;
        if (last != WEFT_NONE)
            send_branch(run, zone, tree, weft_switch_copy(zone, index), last);
        last = port;
    }
    send_branch(run, zone, tree, index, last);
    return WEFT_TAKEN;
}

static json_t *group_to_json(const WeftIbPlan *plan, uint32_t traffic_class)
{
    const WeftMulticastTree *tree = plan->groups->trees[traffic_class];
    int ends = 0;
    for (uint32_t port = 0; port < plan->fabric->port_count; port++)
        ends += weft_multicast_tree_joins_switches(tree, port);
    g_autofree char *root = weft_device_name(plan->fabric, tree->order[0]);
    return json_pack("{s:s?, s:i, s:i, s:s, s:i}", "class",
                     weft_settings_class_name(plan->settings, traffic_class), "mlid",
                     WEFT_IB_FIRST_MULTICAST_LID + (int)traffic_class, "members",
                     (int)tree->member_count, "root", root, "switches", ends / 2 + 1);
}

void weft_ib_describe_groups(const WeftIbPlan *plan, json_t *result)
{
    if (!plan->groups)
        return;
    json_t *groups = json_array();
    for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++)
        if (plan->groups->trees[i])
            json_array_append_new(groups, group_to_json(plan, i));
    json_object_set_new(result, "groups", groups);
}
