#include "workload/nccl/sends.h"

#include "workload/nccl/private.h"

typedef struct {
    double fixed_ps, byte_ps;
} Delay;

struct WeftNcclSends {
    Delay nvlink[WEFT_PROTOCOL_COUNT], network[WEFT_PROTOCOL_COUNT];
};

static Delay delay_of(const WeftNcclCosts *costs, double hop_ps, double share, double bits_per_s)
{
    double link_ps = bits_per_s > 0 ? weft_sending_ps(1, bits_per_s) : 0;
    return (Delay){ costs->launch_ps + hop_ps, link_ps / (share * costs->data_share) - link_ps };
}

WeftNcclSends *weft_nccl_sends_new(const WeftSettings *settings, WeftLinkCosts links)
{
    WeftNcclSends *sends = g_new(WeftNcclSends, 1);
    for (WeftProtocol protocol = 0; protocol < WEFT_PROTOCOL_COUNT; protocol++) {
        WeftNcclCosts costs = weft_nccl_costs(settings, protocol);
        sends->nvlink[protocol] = sends->network[protocol] = (Delay){ INFINITY, 0 };
        if (!weft_allows_protocol(settings, protocol, true))
            continue;
        sends->nvlink[protocol] =
            delay_of(&costs, costs.ring_nvlink_ps, costs.nvlink_share, links.node_bits_per_s);
        sends->network[protocol] =
            delay_of(&costs, costs.tree_network_ps, costs.adapter_share, links.bits_per_s);
    }
    return sends;
}

WeftTime weft_nccl_send_delay_ps(const WeftNcclSends *sends, uint64_t bytes, bool is_by_nvlink)
{
    const Delay *delays = is_by_nvlink ? sends->nvlink : sends->network;
    double least_ps = (double)WEFT_END_OF_TIME;
    for (size_t i = 0; i < WEFT_PROTOCOL_COUNT; i++)
        least_ps = fmin(least_ps, delays[i].fixed_ps + delays[i].byte_ps * (double)bytes);
    return llround(least_ps);
}
