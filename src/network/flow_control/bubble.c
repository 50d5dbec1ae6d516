#include "network/flow_control/bubble.h"

#include "network/flow_control/flow_control.h"

static uint32_t needed_bytes(const WeftZone *zone, const WeftPacket *packet, uint32_t port,
                             uint32_t lane)
{
    uint32_t first = zone->fabric->first_port[zone->device];
    bool stays =
        lane == packet->in_lane && weft_goes_straight(packet->in_port - first, port - first);
    return (stays ? 1 : 2) * zone->parameters.full_packet_bytes;
}

unsigned weft_start_bubble(WeftZone *zone)
{
    const WeftRouting *routing = zone->parameters.routing;
    for (uint32_t lane = 0; lane < zone->parameters.routed_lane_count; lane++) {
        if (!(routing->bubble_lanes >> zone->routing_lane[lane] & 1))
            continue;
        for (uint32_t i = 0; i < zone->parameters.kind_count; i++) {
            WeftFlowControl *flow = weft_flow_control(zone, i, lane);
            flow->charge_bytes = zone->parameters.full_packet_bytes;
            flow->most_needed_bytes = 2 * flow->charge_bytes;
            flow->needed_bytes = needed_bytes;
        }
    }
    return routing->bubble_lanes ? WEFT_NEEDS_LIGHT_PATH | WEFT_COUPLES_PORTS : 0;
}

bool weft_bubble_settle(WeftNetworkParameters *parameters, uint64_t full_packet_bytes,
                        GError **error)
{
    const WeftSwitchKind *kind = &parameters->kinds[0];
    if (!parameters->routing->bubble_lanes)
        return true;
    if (kind->drops_when_full)
        return weft_refuse(error,
                           "routing.bubble: the rule counts credits, but these switches drop "
                           "when full; set routing.bubble=off, or leave switch.overflow out");
    uint64_t bytes = parameters->full_packet_bytes
                         ? parameters->full_packet_bytes
                         : weft_charge_bytes(kind, (uint32_t)full_packet_bytes);
    if (2 * bytes > kind->buffer_bytes)
        return weft_refuse(error,
                           "%s: the bubble rule needs room for two full packets of %s, and %s is "
                           "less; raise it, or lower packet.mtu",
                           kind->buffer_key, weft_format_size(bytes).text,
                           weft_format_size(kind->buffer_bytes).text);
    parameters->full_packet_bytes = (uint32_t)bytes;
    return true;
}
