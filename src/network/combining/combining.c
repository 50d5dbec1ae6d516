#include "network/combining/combining.h"

#include "base/alu.h"
#include "network/links/link.h"
#include "network/switch/admission.h"
#include "network/switch/switch.h"
#include "network/switch/switch_ends.h"

unsigned weft_start_combining(WeftZone *zone)
{
    zone->held_operands = g_new0(WeftPacketList, (size_t)zone->fabric->port_count *
                                                     zone->parameters.combining_groups);
    return zone->policy.aggregator.claim ? WEFT_NEEDS_ADMISSION : 0;
}

uint32_t weft_find_branch(const WeftZone *zone, const WeftCombiningTree *tree, WeftBranchRole role,
                          uint32_t port)
{
    const uint32_t *first_port = &zone->fabric->first_port[zone->device];
    for (port = MAX(port, first_port[0]); port < first_port[1]; port++)
        if (tree->roles[port] & role)
            return port;
    return WEFT_NONE;
}

static void send_down(WeftZone *zone, const WeftCombiningGroup *group, uint32_t index)
{
    for (uint32_t port = weft_find_branch(zone, group->tree, WEFT_BRANCH_RECEIVES, 0), next;
         port != WEFT_NONE; port = next) {
        next = weft_find_branch(zone, group->tree, WEFT_BRANCH_RECEIVES, port + 1);
        uint32_t copy = next == WEFT_NONE ? index : weft_switch_copy(zone, index);
        const WeftOutput *output = weft_output(zone, port);
        bool is_last_link = output->flags & WEFT_PORT_TO_HOST;
        if (is_last_link)
            weft_packet(zone, copy)->destination = output->peer_device - zone->fabric->switch_count;
        weft_switch_send(zone, copy,
                         (WeftChannel){ port, is_last_link ? group->lane_to_host : group->lane });
    }
}

static uint64_t sequence_at(const WeftZone *zone, const WeftCombiningGroup *group, uint32_t port)
{
    uint32_t first = weft_held_operands(zone, port, group->number)->first;
    return weft_packet_extra(weft_packet(zone, first))->sequence;
}

/* The input whose packet will carry the result, or WEFT_NONE while one is missing. Always the same
 * one, so that results leave in order, and the slowest, so that none outruns its operands. */
static uint32_t find_carrier(const WeftZone *zone, const WeftCombiningGroup *group)
{
    uint32_t carrier = WEFT_NONE;
    for (uint32_t port = 0;
         (port = weft_find_branch(zone, group->tree, WEFT_BRANCH_CONTRIBUTES, port)) != WEFT_NONE;
         port++) {
        if (!weft_held_operands(zone, port, group->number)->first ||
            (carrier != WEFT_NONE &&
             sequence_at(zone, group, port) != sequence_at(zone, group, carrier)))
            return WEFT_NONE;
        if (carrier == WEFT_NONE ||
            weft_output(zone, port)->byte_time > weft_output(zone, carrier)->byte_time)
            carrier = port;
    }
    return carrier;
}

static uint32_t take_held(const WeftZone *zone, const WeftCombiningGroup *group, uint32_t port)
{
    WeftPacketList *held = weft_held_operands(zone, port, group->number);
    uint32_t index = held->first;
    held->first = weft_packet(zone, index)->next;
    return index;
}

static WeftOperands *operands_of(const WeftCombiningGroup *group, const WeftPacket *packet)
{
    return (void *)((char *)weft_packet_header(packet) + group->operands_offset);
}

static void absorb(WeftZone *zone, const WeftCombiningGroup *group, WeftPacket *result,
                   uint32_t index)
{
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftOutput *back = weft_output(zone, packet->in_port);
    weft_alu_combine(operands_of(group, result), operands_of(group, packet));
    weft_packet_extra(result)->is_corrupt |= weft_packet_extra(packet)->is_corrupt;
    result->hops = MAX(result->hops, packet->hops);
    result->created_ps = MAX(result->created_ps, packet->created_ps);
    if (back->byte_time == weft_output(zone, result->in_port)->byte_time)
        result->arrived_ps = MAX(result->arrived_ps, packet->arrived_ps);
    WeftTime read_ps = weft_serialisation_ps(back->byte_time, packet->bytes);
    weft_free_buffer_at(zone, packet, zone->now_ps + read_ps);
    weft_pool_give_back(&zone->partition->cargo, index);
    zone->counts.combined++;
}

static uint32_t combine_held(WeftZone *zone, const WeftCombiningGroup *group, uint32_t carrier)
{
    uint32_t result = take_held(zone, group, carrier);
    for (uint32_t port = 0;
         (port = weft_find_branch(zone, group->tree, WEFT_BRANCH_CONTRIBUTES, port)) != WEFT_NONE;
         port++)
        if (port != carrier)
            absorb(zone, group, weft_packet(zone, result), take_held(zone, group, port));
    return result;
}

uint32_t weft_switch_gather(WeftZone *zone, const WeftCombiningGroup *group, uint32_t index)
{
    uint32_t in_port = weft_packet(zone, index)->in_port;
    weft_packet_list_append(zone, weft_held_operands(zone, in_port, group->number), index);
    uint32_t carrier = find_carrier(zone, group);
    return carrier == WEFT_NONE ? WEFT_NO_ITEM : combine_held(zone, group, carrier);
}

bool weft_switch_combine(WeftZone *zone, const WeftCombiningGroup *group, uint32_t index)
{
    uint32_t in_port = weft_packet(zone, index)->in_port;
    if (group->tree->roles[in_port] & WEFT_BRANCH_LEADS_UP) {
        send_down(zone, group, index);
        return false;
    }
    uint32_t result = weft_switch_gather(zone, group, index);
    if (!result)
        return false;
    uint32_t up_port = weft_find_branch(zone, group->tree, WEFT_BRANCH_LEADS_UP, 0);
    if (up_port == WEFT_NONE)
        send_down(zone, group, result);
    else
        weft_switch_send(zone, result, (WeftChannel){ up_port, group->lane });
    return up_port == WEFT_NONE;
}
