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
    return zone->policy.combiner.group_of ? WEFT_NEEDS_ADMISSION : 0;
}

/* The next port of this switch that has a role, from `port` on; WEFT_NONE past the last. */
static uint32_t find_branch(const WeftZone *zone, const WeftCombiningTree *tree,
                            WeftBranchRole role, uint32_t port)
{
    const uint32_t *first_port = &zone->fabric->first_port[zone->device];
    for (port = MAX(port, first_port[0]); port < first_port[1]; port++)
        if (tree->roles[port] & role)
            return port;
    return WEFT_NONE;
}

static void send_on(WeftZone *zone, uint32_t index, uint32_t port)
{
    const WeftCombiner *combiner = &zone->policy.combiner;
    WeftPacket *packet = weft_packet(zone, index);
    weft_address_to_peer(zone, packet, port);
    WeftChannel channel = { port, combiner->prepare(combiner->context, zone, packet, port) };
    if (combiner->has_memory)
        weft_switch_send_at_once(zone, index, channel);
    else
        weft_switch_send(zone, index, channel);
}

static void send_down(WeftZone *zone, const WeftCombiningGroup *group, uint32_t index)
{
    for (uint32_t port = find_branch(zone, group->tree, WEFT_BRANCH_RECEIVES, 0), next;
         port != WEFT_NONE; port = next) {
        next = find_branch(zone, group->tree, WEFT_BRANCH_RECEIVES, port + 1);
        send_on(zone, next == WEFT_NONE ? index : weft_switch_copy(zone, index), port);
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
         (port = find_branch(zone, group->tree, WEFT_BRANCH_CONTRIBUTES, port)) != WEFT_NONE;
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

static WeftOperands *operands_of(const WeftZone *zone, const WeftPacket *packet)
{
    return (void *)((char *)weft_packet_header(packet) + zone->policy.combiner.operands_offset);
}

static void absorb(WeftZone *zone, WeftPacket *result, uint32_t index)
{
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftOutput *back = weft_output(zone, packet->in_port);
    weft_alu_combine(operands_of(zone, result), operands_of(zone, packet));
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
         (port = find_branch(zone, group->tree, WEFT_BRANCH_CONTRIBUTES, port)) != WEFT_NONE;
         port++)
        if (port != carrier)
            absorb(zone, weft_packet(zone, result), take_held(zone, group, port));
    return result;
}

void weft_combine(WeftZone *zone, uint32_t index)
{
    const WeftCombiner *combiner = &zone->policy.combiner;
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftCombiningGroup *group = combiner->group_of(combiner->context, packet);
    if (group->tree->roles[packet->in_port] & WEFT_BRANCH_LEADS_UP) {
        send_down(zone, group, index);
        return;
    }
    WeftTime since_ps = zone->now_ps - packet->created_ps;
    weft_packet_list_append(zone, weft_held_operands(zone, packet->in_port, group->number), index);
    uint32_t carrier = find_carrier(zone, group);
    if (carrier == WEFT_NONE)
        return;
    uint32_t result = combine_held(zone, group, carrier);
    uint32_t up_port = find_branch(zone, group->tree, WEFT_BRANCH_LEADS_UP, 0);
    if (up_port != WEFT_NONE) {
        send_on(zone, result, up_port);
        return;
    }
    if (combiner->turning)
        combiner->turning(combiner->context, weft_packet(zone, result), since_ps);
    send_down(zone, group, result);
}

/* So that no result outruns the tail of a packet that went into it, on any link of the tree. */
static WeftTime tail_wait_ps(const WeftZone *zone, const WeftCombiningGroup *group,
                             const WeftPacket *packet)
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

bool weft_combiner_claims(WeftZone *zone, uint32_t index)
{
    const WeftCombiner *combiner = &zone->policy.combiner;
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftCombiningGroup *group = combiner->group_of(combiner->context, packet);
    if (!group)
        return false;
    const WeftOutput *back = weft_output(zone, packet->in_port);
    bool is_result = group->tree->roles[packet->in_port] & WEFT_BRANCH_LEADS_UP;
    WeftTime wait_ps = 0;
    if (combiner->has_memory) {
        weft_free_buffer_at(zone, packet,
                            zone->now_ps + weft_serialisation_ps(back->byte_time, packet->bytes));
        weft_packet_extra(packet)->buffer_share = WEFT_NONE;
        wait_ps = tail_wait_ps(zone, group, packet) + (is_result ? 0 : combiner->delay_ps);
    }
    /* One group's result and another's operand from one port may fall due together. They name the
     * two ends of its cable, and so come in a fixed order. */
    if (wait_ps > 0)
        weft_post_own(zone, zone->now_ps + wait_ps, WEFT_EVENT_COMBINE,
                      is_result ? back->peer : packet->in_port, index);
    else
        weft_combine(zone, index);
    return true;
}
