/* Senders start with so much more credit that they never wait, and a full buffer drops. */
#include "network/flow_control/flow_control.h"

static uint32_t *held_bytes(const WeftZone *zone, const WeftPacket *packet)
{
    return &zone->held_bytes[(size_t)packet->in_port * zone->parameters.lane_count +
                             packet->in_lane];
}

static bool admit(WeftZone *zone, const WeftFlowControl *flow, const WeftPacket *packet)
{
    uint32_t wanted_bytes = *held_bytes(zone, packet) + weft_flow_blocks_bytes(flow, packet);
    if (wanted_bytes > flow->buffer_bytes)
        return false;
    *held_bytes(zone, packet) = wanted_bytes;
    return true;
}

static void release(WeftZone *zone, const WeftFlowControl *flow, const WeftPacket *packet)
{
    *held_bytes(zone, packet) -= weft_flow_blocks_bytes(flow, packet);
}

/* Creditless lanes need nothing more, since only a policy sends on them. */
unsigned weft_start_dropping(WeftZone *zone)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    unsigned needs = 0;
    if (parameters->sharing.pool_bytes)
        return 0;
    for (uint32_t i = 0; i < parameters->kind_count; i++) {
        needs |= parameters->kinds[i].drops_when_full ? WEFT_NEEDS_ADMISSION : 0;
        for (uint32_t lane = 0; lane < parameters->lane_count; lane++) {
            if (!parameters->kinds[i].drops_when_full &&
                !(parameters->creditless_lanes >> lane & 1))
                continue;
            WeftFlowControl *flow = weft_flow_control(zone, i, lane);
            if (parameters->creditless_lanes >> lane & 1)
                flow->buffer_bytes = parameters->creditless_buffer_bytes;
            flow->credit_bytes += 1u << 31;
            flow->admit = admit;
            flow->release = release;
        }
    }
    if (needs || parameters->creditless_lanes)
        zone->held_bytes =
            g_new0(uint32_t, (size_t)zone->fabric->port_count * parameters->lane_count);
    return needs;
}
