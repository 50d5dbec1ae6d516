#include "machines/ethernet/roce.h"

#include "machines/adapters/presets.h"
#include "machines/ethernet/ethernet.h"
#include "machines/ethernet/routes.h"

enum {
    BTH_BYTES = 12,
    ICRC_BYTES = 4,
    CNP_RESERVED_BYTES = 16,
};

static const WeftSetting settings[] = {
    { "roce.ack_every", WEFT_SETTING_COUNT, "32", 1, 1024,
      .help = "packets of a long message that one ACK answers" },
    { 0 },
};

static uint32_t header_bytes(uint8_t opcode)
{
    return WEFT_UDP_FRAME_BYTES + BTH_BYTES + ICRC_BYTES +
           (opcode == WEFT_RDMA_CNP ? CNP_RESERVED_BYTES : weft_rdma_extended_bytes(opcode));
}

static bool plan_adapters(WeftEthernetPlan *plan, const WeftMachineSetup *setup,
                          GError **error G_GNUC_UNUSED)
{
    plan->adapters->packets_to_an_ack =
        (uint32_t)weft_settings_count(setup->settings, "roce.ack_every");
    return true;
}

static void *make_plan(const WeftMachineSetup *setup, GError **error)
{
    static const WeftEthernetProtocol protocol = { .name = "roce",
                                                   .header_bytes = header_bytes,
                                                   .plan_adapters = plan_adapters };
    return weft_ethernet_plan(&protocol, setup, error);
}

static const WeftMachineBehaviour behaviour = WEFT_ETHERNET_BEHAVIOUR(make_plan);

const WeftMachine weft_roce = {
    .name = "roce",
    .settings = settings,
    .borrowed_keys = (const char *const[]){ WEFT_ADAPTER_KEYS, NULL },
    .apply_preset = weft_apply_adapter_preset,
    .behaviour = &behaviour,
    .route = weft_ethernet_route_flows,
    .explain_routing = weft_ethernet_explain_routing,
};
