#include "network/switch/bubble.h"

bool weft_bubble_settle(WeftNetworkParameters *parameters, uint64_t full_packet_bytes,
                        GError **error)
{
    const WeftRouting *routing = parameters->routing;
    const WeftSwitchKind *kind = &parameters->kinds[0];
    if (!routing->bubble_lanes)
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
    for (uint32_t lane = 0; lane < parameters->routed_lane_count; lane++)
        parameters->bubble_lanes |= (routing->bubble_lanes >> lane % routing->lane_count & 1)
                                    << lane;
    return true;
}
