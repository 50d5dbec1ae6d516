#include "network/selection/undecided.h"

static uint32_t choose(WeftZone *zone, WeftPacket *packet, size_t hop_count)
{
    return weft_choose_best(zone, packet, hop_count, weft_spare_bytes);
}

static void offer_room(WeftZone *zone, uint32_t port, uint32_t lane)
{
    WeftOutput *output = weft_output(zone, port);
    WeftPacketList *list = &zone->undecided[zone->device].list;
    uint32_t bit = weft_awaited_bit(zone, port, lane), previous = WEFT_NO_ITEM;
    for (uint32_t index = list->first, next; index; index = next) {
        WeftPacket *packet = weft_packet(zone, index);
        uint32_t chosen = WEFT_NONE;
        next = packet->next;
        if (packet->awaited_lanes & bit) {
            if (weft_lane_room_bytes(output, lane) < packet->bytes)
                return;
            chosen = weft_select_again(zone, packet);
        }
        if (chosen == WEFT_NONE) {
            previous = index;
            continue;
        }
        weft_decide(zone, previous, index, chosen);
    }
    /* Some may have needed more room than their own bytes. */
    const WeftFlowControl *flow = weft_flow_control(zone, output->peer_kind, lane);
    if (!flow->needed_bytes || weft_lane_room_bytes(output, lane) >= flow->most_needed_bytes)
        output->awaited_lanes &= (uint16_t) ~(1u << lane);
}

unsigned weft_start_selection(WeftZone *zone)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    const WeftRouting *routing = parameters->routing;
    zone->selector = parameters->selector
                         ? *parameters->selector
                         : (WeftSelector){ .choose = choose, .offer_room = offer_room };
    bool may_drop = routing->may_lack_routes;
    for (uint32_t i = 0; i < parameters->kind_count; i++)
        may_drop |= parameters->kinds[i].undecided_limit > 0;
    if (may_drop || routing->waypoint_count > 0)
        return WEFT_NEEDS_ADMISSION;
    return routing->selection == WEFT_SELECT_RANDOM ? 0 : WEFT_COUPLES_PORTS;
}
