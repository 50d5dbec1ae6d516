#include "machines/bluegene/torus.h"

#include "base/error.h"
#include "machines/bluegene/nodes.h"

enum {
    HEADER_BYTES = 16, /* 8 for the hardware and 8 for the message layer */
    LARGEST_PAYLOAD_BYTES = WEFT_BG_PACKET_BYTES - HEADER_BYTES,
    TRAILER_BYTES = 4,
    IDLE_BYTES = 2,
    ACK_BYTES = 8,
};

static bool check_settings(const WeftMachineSetup *setup, GError **error)
{
    if (setup->transport->mtu_bytes > LARGEST_PAYLOAD_BYTES)
        return weft_refuse(error, "packet.mtu: a Blue Gene/L packet carries at most %dB",
                           LARGEST_PAYLOAD_BYTES);
    if (setup->transport->window_packets)
        return weft_refuse(error, "transport.window: Blue Gene/L's links guarantee delivery, so "
                                  "its hosts send no ACKs; leave it at 0");
    if (setup->network->kinds[0].buffer_bytes % WEFT_BG_CHUNK_BYTES)
        return weft_refuse(error, "switch.buffer: model=bluegene needs whole tokens of %dB",
                           WEFT_BG_CHUNK_BYTES);
    if (setup->network->lane_count != setup->routing->lane_count)
        return weft_refuse(error, "switch.lanes: model=bluegene has %u; leave it at auto",
                           setup->routing->lane_count);
    return true;
}

static bool has_failures(const WeftNetworkParameters *network)
{
    for (uint32_t port = 0; network->down_ps && port < network->routing->fabric->port_count; port++)
        if (network->down_ps[port] != WEFT_NEVER)
            return true;
    return false;
}

bool weft_bg_plan_torus(WeftBgPlan *plan, const WeftMachineSetup *setup, GError **error)
{
    if (!check_settings(setup, error))
        return false;
    WeftNetworkParameters *network = setup->network;
    setup->transport->overhead_bytes = HEADER_BYTES;
    network->kinds[0].block_mask = WEFT_BG_CHUNK_BYTES - 1;
    network->framing =
        (WeftFraming){ WEFT_BG_CHUNK_BYTES - 1, TRAILER_BYTES + IDLE_BYTES, ACK_BYTES };
    network->lane_count = WEFT_BG_FIFOS;
    network->has_host_buses = true;
    for (uint32_t fifo = WEFT_BG_NORMAL_FIFOS; fifo < WEFT_BG_FIFOS; fifo++)
        network->entry_lanes[fifo] = WEFT_BG_PRIORITY_LANE;
    for (uint32_t i = 0; i < setup->transport->class_count; i++)
        plan->priority_classes |=
            (uint32_t)weft_settings_choice(setup->class_settings[i], "bluegene.priority") << i;
    network->urgent_lanes = plan->priority_classes ? 1u << WEFT_BG_PRIORITY_LANE : 0;
    network->inputs_feed_two = true;
    network->selector = &weft_free_links;
    network->through_share = weft_settings_real(setup->settings, "bluegene.through_share");
    double link_bits_per_s = weft_bg_torus_link(setup->settings).bits_per_s;
    for (uint32_t host = 0; host < setup->fabric->host_count; host++)
        network->full_load_bits_per_s[host] = link_bits_per_s;
    if (!has_failures(network))
        network->down_ps = NULL;
    return true;
}

void weft_bg_describe_torus(const WeftBgPlan *plan, json_t *result)
{
    WeftLinkType link = weft_bg_torus_link(plan->settings);
    const WeftFraming *framing = &plan->network->framing;
    uint32_t payload_bytes = (uint32_t)weft_settings_bytes(plan->settings, "packet.mtu");
    double wire_bytes = weft_framed_bytes(framing, payload_bytes + HEADER_BYTES);
    WeftTime hop_ps = link.delay_ps + plan->network->kinds[0].delay_ps;
    json_object_set_new(result, "torus",
                        json_pack("{s:f, s:f, s:f, s:f}", "link_gbps", link.bits_per_s / 1e9,
                                  "hop_ns", (double)hop_ps / WEFT_PS_PER_NS,
                                  "payload_share_one_way", payload_bytes / wire_bytes,
                                  "payload_share_both_ways",
                                  payload_bytes / (wire_bytes + framing->ack_bytes)));
}
