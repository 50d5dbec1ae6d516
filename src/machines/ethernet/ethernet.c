#include "machines/ethernet/ethernet.h"

#include "machines/adapters/adapters.h"
#include "transport/rdma/queue_pair.h"

enum {
    LARGEST_MTU_BYTES = 9000, /* a jumbo frame's */
    /* These three are the defaults of model=infiniband. */
    USUAL_TIMEOUT_CODE = 14,
    USUAL_RETRIES = 7,
    SEND_QUEUE_MESSAGES = 4096,
};

void weft_ethernet_free_plan(void *context)
{
    WeftEthernetPlan *plan = context;
    g_free(plan->adapters);
    g_free(plan->congestion_parameters);
    g_free(plan);
}

static bool check_transport(const WeftEthernetProtocol *protocol,
                            const WeftTransportParameters *transport, GError **error)
{
    if (transport->mtu_bytes > LARGEST_MTU_BYTES)
        return weft_refuse(error, "packet.mtu: a jumbo frame holds %dB at most, not %s",
                           LARGEST_MTU_BYTES, weft_format_size(transport->mtu_bytes).text);
    if (transport->window_packets > 0)
        return weft_refuse(error,
                           "transport.window: model=%s has its own acknowledgements; leave it at 0",
                           protocol->name);
    return true;
}

static uint8_t first_lane_group(const void *context G_GNUC_UNUSED, uint32_t host G_GNUC_UNUSED,
                                const WeftQpAttributes *attributes G_GNUC_UNUSED)
{
    return 0;
}

static WeftRdmaProfile usual_profile(const WeftNetworkParameters *network, uint32_t traffic_class)
{
    unsigned timeout = weft_timeout_code(WEFT_LINKS_IN_A_ROUND_TRIP * network->longest_delay_ps);
    return (WeftRdmaProfile){ .attributes = { .type = WEFT_RDMA_QP_RC,
                                              .timeout = (uint8_t)MAX(timeout, USUAL_TIMEOUT_CODE),
                                              .retries = USUAL_RETRIES },
                              .traffic_class = traffic_class,
                              .verb = WEFT_RDMA_VERB_SEND,
                              .send_queue = SEND_QUEUE_MESSAGES };
}

static bool plan_adapters(WeftEthernetPlan *plan, const WeftEthernetProtocol *protocol,
                          const WeftMachineSetup *setup, GError **error)
{
    WeftRdmaPlan *adapters = plan->adapters = weft_adapters_plan(setup, protocol->name);
    adapters->link =
        (WeftRdmaLink){ .lane_group = first_lane_group, .context = plan, .lane_groups = 1 };
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++)
        adapters->link.overhead_bytes[opcode] = (uint8_t)protocol->header_bytes((uint8_t)opcode);
    for (uint32_t i = 0; i < adapters->class_count; i++)
        adapters->profiles[i] = usual_profile(setup->network, i);
    if (!protocol->plan_adapters(plan, setup, error))
        return false;
    adapters->congestion_parameters = plan->congestion_parameters;
    setup->transport->overhead_bytes = adapters->link.overhead_bytes[WEFT_RDMA_SEND_MIDDLE];
    for (uint32_t i = 0; i < adapters->class_count; i++)
        weft_rdma_declare_profile(adapters, &adapters->profiles[i], setup->transport);
    return true;
}

void *weft_ethernet_plan(const WeftEthernetProtocol *protocol, const WeftMachineSetup *setup,
                         GError **error)
{
    WeftEthernetPlan *plan = g_new0(WeftEthernetPlan, 1);
    plan->fabric = setup->fabric;
    plan->settings = setup->settings;
    plan->network = setup->network;
    if (check_transport(protocol, setup->transport, error) &&
        plan_adapters(plan, protocol, setup, error))
        return plan;
    weft_ethernet_free_plan(plan);
    return NULL;
}

void *weft_ethernet_start(const void *plan, WeftTransport *transport,
                          uint32_t partition_count G_GNUC_UNUSED, WeftMachineParts *parts)
{
    WeftEthernetRun *run = g_new0(WeftEthernetRun, 1);
    run->plan = plan;
    run->adapters = weft_rdma_new(run->plan->adapters, transport, NULL, NULL, &parts->endpoints);
    parts->class_of = weft_adapters_class_of;
    return run;
}

void weft_ethernet_occupy(void *context, const WeftNetwork *network)
{
    const WeftEthernetRun *run = context;
    weft_rdma_occupy(run->adapters, network);
}

json_t *weft_ethernet_finish(void *context, const WeftNetwork *network G_GNUC_UNUSED,
                             WeftTime now_ps G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    const WeftEthernetRun *run = context;
    json_t *result = json_pack("{s:[]}", "warnings");
    weft_rdma_report(run->adapters, result);
    return result;
}

void weft_ethernet_free_run(void *context)
{
    WeftEthernetRun *run = context;
    weft_rdma_free(run->adapters);
    g_free(run);
}

static uint32_t salt_of(const WeftFlowDraws *draws, uint32_t source, uint32_t destination)
{
    const WeftRdmaPlan *plan = draws->context;
    return weft_rdma_qp_salt(plan, source,
                             weft_rdma_number_for(plan, draws->traffic_class, destination));
}

WeftFlowDraws weft_ethernet_flow_draws(const void *context, uint32_t traffic_class)
{
    const WeftRdmaPlan *adapters = ((const WeftEthernetPlan *)context)->adapters;
    return (WeftFlowDraws){ .count = adapters->paths->keeps_one_path,
                            .salt = salt_of,
                            .context = adapters,
                            .traffic_class = traffic_class };
}
