#include "network/combining/aggregator.h"

#include "network/links/link.h"
#include "network/switch/admission.h"
#include "network/switch/switch.h"
#include "network/switch/switch_ends.h"

void weft_aggregation_frame(const WeftAggregationWire *wire, WeftPacket *packet, bool has_data)
{
    uint32_t data_bytes = weft_aggregation_header(wire, packet)->data_bytes;
    uint32_t payload_bytes = has_data ? data_bytes : MIN(data_bytes, WEFT_TOKEN_BYTES);
    packet->bytes = payload_bytes + wire->overhead_bytes;
    if (wire->carrier.frame)
        wire->carrier.frame(wire->carrier.context, packet, payload_bytes);
}

static const WeftGroup *group_of(const WeftAggregationWire *wire, const WeftPacket *packet)
{
    return wire->groups->list->pdata[weft_aggregation_header(wire, packet)->group - 1];
}

static bool is_going_down(const WeftGroup *group, const WeftPacket *packet)
{
    return group->tree->roles[packet->in_port] & WEFT_BRANCH_LEADS_UP;
}

/* The port of this switch that leads down to a member, or WEFT_NONE if it is not below. */
static uint32_t branch_to(const WeftZone *zone, const WeftGroup *group, uint32_t host)
{
    const WeftFabric *fabric = zone->fabric;
    for (uint32_t up = weft_host_port(fabric, host); up != WEFT_NONE;
         up = group->up_ports[weft_neighbour(fabric, up)])
        if (weft_neighbour(fabric, up) == zone->device)
            return fabric->ports[up].peer;
    return WEFT_NONE;
}

static void send_on(const WeftAggregationWire *wire, WeftZone *zone, uint32_t index, uint32_t port,
                    bool has_data)
{
    WeftPacket *packet = weft_packet(zone, index);
    const WeftOutput *output = weft_output(zone, port);
    if (output->flags & WEFT_PORT_TO_HOST)
        packet->destination = output->peer_device - zone->fabric->switch_count;
    packet->arrived_ps = zone->now_ps;
    weft_aggregation_frame(wire, packet, has_data);
    uint8_t lane = weft_aggregation_lane(wire, group_of(wire, packet), port);
    weft_switch_send_at_once(zone, index, (WeftChannel){ port, lane });
}

static void send_down(const WeftAggregationWire *wire, WeftZone *zone, const WeftGroup *group,
                      uint32_t index)
{
    WeftAggregationHeader header = *weft_aggregation_header(wire, weft_packet(zone, index));
    uint32_t to_root = branch_to(zone, group, header.root_host);
    uint32_t root_socket = zone->sockets[header.root_host].port;
    for (uint32_t port = weft_find_branch(zone, group->tree, WEFT_BRANCH_RECEIVES, 0), next;
         port != WEFT_NONE; port = next) {
        next = weft_find_branch(zone, group->tree, WEFT_BRANCH_RECEIVES, port + 1);
        bool has_data = header.kind == WEFT_REDUCE
                            ? port == to_root
                            : header.kind != WEFT_BROADCAST || port != root_socket;
        send_on(wire, zone, next == WEFT_NONE ? index : weft_switch_copy(zone, index), port,
                has_data);
    }
}

static void resume(void *context, WeftZone *zone, uint32_t index)
{
    const WeftAggregationWire *wire = context;
    const WeftGroup *group = group_of(wire, weft_packet(zone, index));
    if (is_going_down(group, weft_packet(zone, index))) {
        send_down(wire, zone, group, index);
        return;
    }
    WeftCombiningGroup combining = group->combining;
    combining.operands_offset =
        (uint32_t)(wire->header_offset + offsetof(WeftAggregationHeader, operands));
    uint32_t result = weft_switch_gather(zone, &combining, index);
    if (!result)
        return;
    const WeftAggregationHeader *header = weft_aggregation_header(wire, weft_packet(zone, result));
    if (zone->device == group->tree->root)
        send_down(wire, zone, group, result);
    else
        send_on(wire, zone, result, group->up_ports[zone->device],
                header->kind != WEFT_BROADCAST ||
                    branch_to(zone, group, header->root_host) != WEFT_NONE);
}

/* So that no result outruns the tail of a packet that went into it, on any link of the tree. */
static WeftTime tail_wait_ps(const WeftZone *zone, const WeftGroup *group, const WeftPacket *packet)
{
    if (!zone->waits_for_tails)
        return 0;
    uint64_t own = weft_output(zone, packet->in_port)->byte_time, fastest = own;
    const uint32_t *first_port = &zone->fabric->first_port[zone->device];
    for (uint32_t port = first_port[0]; port < first_port[1]; port++)
        if (group->tree->roles[port])
            fastest = MIN(fastest, weft_output(zone, port)->byte_time);
    return weft_serialisation_ps(own, packet->bytes) -
           weft_serialisation_ps(fastest, packet->bytes);
}

static bool claim(void *context, WeftZone *zone, uint32_t index)
{
    const WeftAggregationWire *wire = context;
    const WeftPacket *packet = weft_packet(zone, index);
    if (!weft_aggregation_header(wire, packet)->group)
        return false;
    const WeftOutput *back = weft_output(zone, packet->in_port);
    weft_free_buffer_at(zone, packet,
                        zone->now_ps + weft_serialisation_ps(back->byte_time, packet->bytes));
    weft_packet_extra(packet)->buffer_share = WEFT_NONE;

    const WeftGroup *group = group_of(wire, packet);
    bool is_result = is_going_down(group, packet);
    WeftTime wait_ps =
        tail_wait_ps(zone, group, packet) + (is_result ? 0 : wire->groups->combine_ps);
    /* One group's result and another's operand from one port may fall due together. They name the
     * two ends of its cable, and so come in a fixed order. */
    if (wait_ps > 0)
        weft_post_own(zone, zone->now_ps + wait_ps, WEFT_EVENT_AGGREGATE,
                      is_result ? back->peer : packet->in_port, index);
    else
        resume(context, zone, index);
    return true;
}

void weft_aggregator_install(WeftAggregationWire *wire, WeftPolicy *policy)
{
    size_t alignment = _Alignof(WeftAggregationHeader);
    wire->header_offset = (policy->header_bytes + alignment - 1) / alignment * alignment;
    policy->header_bytes = wire->header_offset + sizeof(WeftAggregationHeader);
    policy->aggregator = (WeftAggregator){ claim, resume, wire };
}
