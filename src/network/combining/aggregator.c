#include "network/combining/aggregator.h"

void weft_aggregation_frame(const WeftAggregationWire *wire, WeftPacket *packet, bool has_data)
{
    uint32_t data_bytes = weft_aggregation_header(wire, packet)->data_bytes;
    uint32_t payload_bytes = has_data ? data_bytes : MIN(data_bytes, WEFT_TOKEN_BYTES);
    packet->bytes = payload_bytes + wire->overhead_bytes;
    if (wire->carrier.frame)
        wire->carrier.frame(wire->carrier.context, packet, payload_bytes);
}

static const WeftCombiningGroup *group_of(void *context, const WeftPacket *packet)
{
    const WeftAggregationWire *wire = context;
    uint32_t number = weft_aggregation_header(wire, packet)->group;
    return number ? &((const WeftGroup *)wire->groups->list->pdata[number - 1])->combining : NULL;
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

/* A broadcast's data only leave its root, and a reduction's results only approach it. */
static uint8_t prepare(void *context, const WeftZone *zone, WeftPacket *packet, uint32_t port)
{
    const WeftAggregationWire *wire = context;
    const WeftAggregationHeader *header = weft_aggregation_header(wire, packet);
    const WeftGroup *group = wire->groups->list->pdata[header->group - 1];
    bool goes_up = group->tree->roles[port] & WEFT_BRANCH_LEADS_UP, has_data = true;
    if (header->kind == WEFT_BROADCAST)
        has_data = goes_up ? branch_to(zone, group, header->root_host) != WEFT_NONE
                           : port != zone->sockets[header->root_host].port;
    else if (header->kind == WEFT_REDUCE && !goes_up)
        has_data = port == branch_to(zone, group, header->root_host);
    weft_aggregation_frame(wire, packet, has_data);
    return weft_aggregation_lane(wire, group, port);
}

void weft_aggregator_install(WeftAggregationWire *wire, WeftPolicy *policy)
{
    size_t alignment = _Alignof(WeftAggregationHeader);
    wire->header_offset = (policy->header_bytes + alignment - 1) / alignment * alignment;
    policy->header_bytes = wire->header_offset + sizeof(WeftAggregationHeader);
    policy->combiner = (WeftCombiner){ .group_of = group_of,
                                       .prepare = prepare,
                                       .context = wire,
                                       .operands_offset = wire->header_offset +
                                                          offsetof(WeftAggregationHeader, operands),
                                       .has_memory = true,
                                       .delay_ps = wire->groups->combine_ps };
}
