#include "machines/ethernet/uec.h"

#include "machines/adapters/presets.h"
#include "machines/ethernet/ethernet.h"
#include "machines/ethernet/routes.h"

/* The headers of the packet delivery and semantic sublayers. */
enum {
    PDS_REQUEST_BYTES = 12,
    PDS_ACK_BYTES = 32, /* with the state of congestion control */
    SES_REQUEST_BYTES = 44,
};

static uint32_t header_bytes(uint8_t opcode)
{
    return WEFT_UDP_FRAME_BYTES +
           (opcode == WEFT_RDMA_ACK ? PDS_ACK_BYTES : PDS_REQUEST_BYTES + SES_REQUEST_BYTES);
}

static bool plan_adapters(WeftEthernetPlan *plan, const WeftMachineSetup *setup G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    if (plan->network->routing->spreading != WEFT_SPREAD_FLOWS)
        plan->adapters->paths = &weft_path_per_packet;
    plan->adapters->reorders = true;
    return true;
}

static void *make_plan(const WeftMachineSetup *setup, GError **error)
{
    static const WeftEthernetProtocol protocol = { .name = "uec",
                                                   .header_bytes = header_bytes,
                                                   .plan_adapters = plan_adapters };
    return weft_ethernet_plan(&protocol, setup, error);
}

static const WeftMachineBehaviour behaviour = WEFT_ETHERNET_BEHAVIOUR(make_plan);

const WeftMachine weft_uec = {
    .name = "uec",
    .borrowed_keys = (const char *const[]){ WEFT_ADAPTER_KEYS, "ethernet.", NULL },
    .overruled_keys = weft_ethernet_overruled_keys,
    .apply_preset = weft_apply_adapter_preset,
    .behaviour = &behaviour,
    .route = weft_ethernet_route_packets,
    .explain_routing = weft_ethernet_explain_routing,
};
