#include "machines/infiniband/routers.h"

#include "fabric/names.h"
#include "machines/infiniband/subnets.h"

static bool is_router(const WeftIbSubnets *subnets, uint32_t at)
{
    return subnets->region_of[at] >= subnets->subnet_count;
}

/* The gateways' LIDs follow the switches'. */
static uint16_t gateway_lid(const WeftIbPlan *plan, uint32_t gateway)
{
    return weft_ib_switch_lid(plan, plan->fabric->switch_count + gateway);
}

bool weft_ib_plan_routers(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    const WeftFabric *fabric = plan->fabric;
    const WeftIbSubnets *subnets = plan->subnets = weft_ib_subnets(setup->routing);
    if (!subnets)
        return true;
    uint64_t lids = ((uint64_t)fabric->host_count + 1) * (1u << plan->lmc) - 1 +
                    fabric->switch_count + subnets->gateway_count;
    if (lids > WEFT_IB_LAST_UNICAST_LID)
        return weft_refuse(error,
                           "the subnets need %.0f LIDs together, and weft numbers them all from "
                           "one range of %d",
                           (double)lids, WEFT_IB_LAST_UNICAST_LID);
    WeftNetworkParameters *network = setup->network;
    uint32_t kind = network->kind_count++;
    network->kinds[kind] = network->kinds[0];
    if (!weft_settings_is_auto(setup->settings, "infiniband.router_delay"))
        network->kinds[kind].delay_ps =
            weft_settings_time_ps(setup->settings, "infiniband.router_delay");
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        if (is_router(subnets, at))
            network->kind_of[at] = (uint8_t)kind;
    return true;
}

/* Site-local, so that it may be routed. */
static uint64_t prefix_of_subnet(uint32_t subnet)
{
    return UINT64_C(0xfec0) << 48 | (subnet + 1);
}

uint64_t weft_ib_subnet_prefix(const WeftIbPlan *plan, uint32_t host)
{
    return plan->subnets ? prefix_of_subnet(weft_ib_subnet_of_host(plan->subnets, host))
                         : UINT64_C(0xfe80) << 48;
}

void weft_ib_address_router(const WeftIbPlan *plan, uint32_t source, uint32_t destination,
                            WeftIbHeader *header)
{
    uint32_t gateway =
        weft_ib_exit(plan->subnets, weft_ib_subnet_of_host(plan->subnets, source), destination);
    if (gateway == WEFT_NONE)
        return;
    header->has_grh = true;
    header->dlid = gateway_lid(plan, gateway);
}

void weft_ib_leave_router(const WeftIbRun *run, uint32_t port, WeftPacket *packet)
{
    const WeftIbPlan *plan = run->plan;
    const WeftIbSubnets *subnets = plan->subnets;
    uint32_t at = plan->fabric->ports[port].device;
    if (!is_router(subnets, at))
        return;
    run->routers[subnets->region_of[at]]++;
    const uint32_t *own = bsearch(&port, subnets->gateway_ports, subnets->gateway_count,
                                  sizeof port, weft_compare_numbers);
    WeftIbHeader *header = weft_ib_header(packet);
    header->slid = gateway_lid(plan, (uint32_t)(own - subnets->gateway_ports));
    header->routers_crossed++;
    if (weft_ib_is_multicast(header))
        return;
    uint32_t next = weft_ib_exit(subnets, subnets->region_of[weft_neighbour(plan->fabric, port)],
                                 packet->destination);
    header->dlid =
        next == WEFT_NONE ? weft_ib_host_lid(plan, packet->destination) : gateway_lid(plan, next);
}

static json_t *subnets_to_json(const WeftIbSubnets *subnets, const WeftFabric *fabric)
{
    g_autofree int *hosts = g_new0(int, subnets->region_count);
    g_autofree int *switches = g_new0(int, subnets->region_count);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        hosts[weft_ib_subnet_of_host(subnets, host)]++;
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        switches[subnets->region_of[at]]++;
    json_t *list = json_array();
    for (uint32_t i = 0; i < subnets->subnet_count; i++) {
        uint64_t prefix = prefix_of_subnet(i);
        g_autofree char *text = g_strdup_printf("%x:0:0:%x::/64", (unsigned)(prefix >> 48),
                                                (unsigned)(prefix & 0xffff));
        json_array_append_new(list, json_pack("{s:s, s:i, s:i}", "prefix", text, "hosts", hosts[i],
                                              "switches", switches[i]));
    }
    return list;
}

void weft_ib_describe_subnets(const WeftIbRun *run, json_t *result)
{
    const WeftIbSubnets *subnets = run->plan->subnets;
    const WeftFabric *fabric = run->plan->fabric;
    if (!subnets)
        return;
    weft_world_sum(run->world, run->routers, subnets->region_count * sizeof *run->routers);
    json_t *routers = json_array();
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        if (!is_router(subnets, at))
            continue;
        g_autofree char *name = weft_device_name(fabric, at);
        json_int_t packets = (json_int_t)run->routers[subnets->region_of[at]];
        json_array_append_new(routers,
                              json_pack("{s:s, s:I}", "name", name, "forwarded_packets", packets));
    }
    json_object_set_new(result, "subnets", subnets_to_json(subnets, fabric));
    json_object_set_new(result, "routers", routers);
}
