#include "machines/infiniband/forwarding.h"

#include "machines/infiniband/counters.h"
#include "machines/infiniband/link.h"
#include "machines/infiniband/management/switches.h"
#include "machines/infiniband/multicast.h"
#include "machines/infiniband/routers.h"
#include "network/selection/selection.h"
#include "network/switch/admission.h"

/* Moves the packet from its lane of the routing's to the same lane of its VL. Returns the port, or
 * WEFT_TAKEN if that drops it. */
static uint32_t enter_data_vl(const WeftIbRun *run, WeftZone *zone, uint32_t index, uint32_t port)
{
    WeftPacket *packet = weft_packet(zone, index);
    uint32_t vl = weft_ib_vl_of(run->plan, port, weft_ib_header(packet)->sl);
    if (vl == WEFT_IB_MANAGEMENT_VL) {
        weft_drop_admitted(zone, index, WEFT_DROP_NO_LANE);
        return WEFT_TAKEN;
    }
    packet->out_lane =
        (uint8_t)(zone->routing_lane[packet->out_lane] + vl * zone->parameters.routing->lane_count);
    return port;
}

static uint32_t drop(const WeftIbRun *run, WeftZone *zone, uint32_t index, uint32_t port,
                     WeftIbCounter counter, WeftDropCause cause)
{
    weft_ib_count_error(run, port, counter);
    weft_drop_admitted(zone, index, cause);
    return WEFT_TAKEN;
}

uint32_t weft_ib_leave_by(const WeftIbRun *run, WeftZone *zone, uint32_t index, uint32_t port)
{
    WeftPacket *packet = weft_packet(zone, index);
    const WeftIbHeader *header = weft_ib_header(packet);
    /* While tables are being replaced, two switches may each point to the other. */
    if (port == WEFT_NONE ||
        (port == packet->in_port && !(weft_output(zone, port)->flags & WEFT_PORT_TO_HOST)))
        return drop(run, zone, index, packet->in_port, WEFT_IB_PORT_RCV_SWITCH_RELAY_ERRORS,
                    WEFT_DROP_NO_ROUTE);
    if (run->management && !weft_ib_port_may_send(run->management, port, header))
        return drop(run, zone, index, port, WEFT_IB_PORT_XMIT_DISCARDS, WEFT_DROP_LINK_DOWN);
    packet->out_lane = header->is_vl15 ? (uint8_t)run->plan->management_lane : 0;
    return header->is_vl15 ? port : enter_data_vl(run, zone, index, port);
}

/* Adaptive routing looks for room before there is an output, so the input's table stands in. */
static uint32_t ask_routing(const WeftIbRun *run, WeftZone *zone, WeftPacket *packet)
{
    if (zone->parameters.routing->selection == WEFT_SELECT_LEAST_LOADED) {
        uint32_t vl = weft_ib_vl_of(run->plan, packet->in_port, weft_ib_header(packet)->sl);
        weft_packet_extra(packet)->lane_group = (uint8_t)(vl == WEFT_IB_MANAGEMENT_VL ? 0 : vl);
    }
    return weft_select_with_detour(zone, packet);
}

static uint32_t forward_by_routing(const WeftIbRun *run, WeftZone *zone, uint32_t index)
{
    uint32_t port = ask_routing(run, zone, weft_packet(zone, index));
    if (run->routers && port < WEFT_TAKEN)
        weft_ib_leave_router(run, port, weft_packet(zone, index));
    return port < WEFT_TAKEN ? enter_data_vl(run, zone, index, port) : port;
}

/* Each kind of address has its branch here, ahead of the unicast LIDs of hosts. */
uint32_t weft_ib_select(void *context, WeftZone *zone, uint32_t index)
{
    const WeftIbRun *run = context;
    const WeftIbHeader *header = weft_ib_header(weft_packet(zone, index));
    if (run->plan->groups && weft_ib_is_multicast(header))
        return weft_ib_forward_multicast(run, zone, index);
    if (header->is_mad)
        return weft_ib_forward_datagram(run->management, zone, index);
    const WeftPacket *packet = weft_packet(zone, index);
    if (run->tables ? weft_is_looping(zone, packet) : weft_lacks_route(zone, packet))
        return weft_ib_leave_by(run, zone, index, WEFT_NONE);
    if (run->tables)
        return weft_ib_leave_by(run, zone, index, weft_ib_look_up(run->tables, zone, header->dlid));
    return forward_by_routing(run, zone, index);
}
