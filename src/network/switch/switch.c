#include "network/switch/switch.h"

#include "network/combining/combining.h"
#include "network/links/link_down.h"
#include "network/selection/selection.h"
#include "network/switch/departure.h"
#include "network/switch/deposit.h"
#include "network/switch/input_queue.h"
#include "network/switch/marking.h"
#include "network/switch/output_queue.h"
#include "network/switch/queue_lifetime.h"

/* For a packet that is counted in its lane's queued_bytes. As to `path`, see departure.h. */
static inline G_ALWAYS_INLINE void depart(WeftZone *zone, uint32_t port, WeftOutput *output,
                                          uint32_t index, WeftSwitchPath path)
{
    WeftPacket *packet = weft_packet(zone, index);
    zone->counts.queue_delay_ps += (uint64_t)(zone->now_ps - packet->arrived_ps);
    if (G_UNLIKELY(zone->link_uses))
        weft_count_wait(zone, port, packet);
    output->lanes[packet->out_lane].queued_bytes -= weft_out_charge(zone, output, packet, path);
    if (weft_shares_buffer(zone, path)) {
        weft_mark_if_congested(zone, port, output, packet);
        weft_depart_shared(zone, port, output, index, path);
    } else {
        weft_depart(zone, port, output, index, path);
    }
}

/* An ACK is so short that the next packet's turn comes too soon for network/events/lookahead.h. */
static inline G_ALWAYS_INLINE void depart_before_others(WeftZone *zone, uint32_t port,
                                                        WeftOutput *output, uint32_t index)
{
    __builtin_prefetch(weft_queue_head(zone, output->first_queue));
    depart(zone, port, output, index, WEFT_PATH_SHARED);
}

static void serve_free_link(WeftZone *zone, uint32_t port, WeftOutput *output)
{
    WeftGrant grant = weft_arbitrate(zone, port, output);
    if (!grant.queue) {
        if (grant.lacks_credit)
            weft_link_stall(zone, port, output);
        return;
    }
    uint32_t index = weft_output_dequeue(zone, output, grant);
    if (zone->moved_ps && zone->path != WEFT_PATH_FULL)
        weft_queue_lifetime_renew(zone, port, weft_packet(zone, index)->out_lane);
    if (zone->path == WEFT_PATH_PLAIN)
        depart(zone, port, output, index, WEFT_PATH_PLAIN);
    else if (zone->path == WEFT_PATH_LIGHT)
        depart(zone, port, output, index, WEFT_PATH_LIGHT);
    else if (zone->path == WEFT_PATH_SHARED)
        depart_before_others(zone, port, output, index);
    else
        depart(zone, port, output, index, WEFT_PATH_FULL);
    if (output->first_queue && !(output->flags & WEFT_PORT_WAKE_POSTED))
        weft_wake_when_free(zone, port, output);
}

/* Sends the next waiting packet if one can go, and otherwise sees to it that it is tried again. */
static inline G_ALWAYS_INLINE void serve(WeftZone *zone, uint32_t port, WeftOutput *output)
{
    if (output->flags & WEFT_PORT_WAKE_POSTED || !output->first_queue)
        return;
    if (output->busy_until_ps <= zone->now_ps)
        serve_free_link(zone, port, output);
    else
        weft_wake_when_free(zone, port, output);
}

/* Drops a packet that has chosen an output, and is in none of its queues. */
static void discard(WeftZone *zone, uint32_t port, uint32_t index, WeftDropCause cause)
{
    WeftOutput *output = weft_output(zone, port);
    const WeftPacket *packet = weft_packet(zone, index);
    uint32_t in_port = packet->in_port, in_lane = packet->in_lane;
    output->lanes[packet->out_lane].queued_bytes -= weft_out_charge_bytes(zone, output, packet);
    weft_drop_at_output(zone, port, index, cause);
    if (zone->inputs)
        weft_input_release_at_once(zone, in_port, in_lane);
}

void weft_switch_empty_output(WeftZone *zone, uint32_t port)
{
    WeftOutput *output = weft_output(zone, port);
    while (output->first_queue) {
        WeftGrant first = { .queue = output->first_queue };
        discard(zone, port, weft_output_dequeue(zone, output, first), WEFT_DROP_LINK_DOWN);
    }
    weft_link_end_stall(zone, port, output);
}

/* The packet whose turn it is lacks credit, and none may pass it. So a newcomer need not fetch it.
 */
static inline bool is_blocked(const WeftZone *zone, const WeftOutput *output)
{
    return output->flags & WEFT_PORT_STALLED && output->first_queue &&
           zone->parameters.lane_count == 1 && zone->parameters.arbiter == WEFT_ARBITER_ROUND_ROBIN;
}

/* Nothing that waits could go, and nor can the newcomer. So the first in line need not be fetched.
 */
static inline bool is_paused(const WeftZone *zone, const WeftOutput *output, uint32_t lane)
{
    return output->flags & WEFT_PORT_STALLED && output->lanes[lane].credit_bytes == 0 &&
           output->busy_until_ps <= zone->now_ps;
}

/* For a packet that must wait for its output. False if it was dropped instead. */
static bool find_shared_room(WeftZone *zone, uint32_t port, uint32_t index)
{
    WeftPacket *packet = weft_packet(zone, index);
    bool is_lossless = weft_is_lossless_lane(zone, packet->in_lane);
    if (packet->is_held ||
        (is_lossless ? weft_hold_lossless(zone, packet) : weft_hold_lossy(zone, port, packet)))
        return true;
    discard(zone, port, index, is_lossless ? WEFT_DROP_NO_HEADROOM : WEFT_DROP_BUFFER_FULL);
    return false;
}

static inline G_ALWAYS_INLINE void request(WeftZone *zone, uint32_t port, uint32_t index,
                                           WeftSwitchPath path)
{
    WeftOutput *output = weft_output(zone, port);
    const WeftPacket *packet = weft_packet(zone, index);
    if (path == WEFT_PATH_FULL && weft_link_is_down(zone, port)) {
        discard(zone, port, index, WEFT_DROP_LINK_DOWN);
        return;
    }
    if (path == WEFT_PATH_FULL && weft_lane_is_stalled(zone, port, packet->out_lane)) {
        discard(zone, port, index, WEFT_DROP_LANE_STALLED);
        return;
    }
    if (weft_can_leave_at_once(zone, output, packet) && (path != WEFT_PATH_FULL || !zone->inputs)) {
        depart(zone, port, output, index, path);
        return;
    }
    if (weft_shares_buffer(zone, path) && !find_shared_room(zone, port, index))
        return;
    bool is_futile = (path == WEFT_PATH_PLAIN && is_blocked(zone, output)) ||
                     (path == WEFT_PATH_SHARED && is_paused(zone, output, packet->out_lane));
    weft_output_enqueue(zone, output, index, weft_shares_buffer(zone, path));
    /* A timer that is already set is due no later than this packet. */
    if (zone->moved_ps && !(output->flags & WEFT_PORT_TIMER_POSTED))
        weft_queue_lifetime_watch(zone, port);
    if (zone->inputs)
        weft_input_lane(zone, packet->in_port, packet->in_lane)->output = port;
    if (!is_futile)
        serve(zone, port, output);
}

/* From a slow link to a fast one, the head must wait so that it does not outrun the tail. */
static bool hold_for_tail(WeftZone *zone, uint32_t port, uint32_t index)
{
    WeftPacket *packet = weft_packet(zone, index);
    const WeftOutput *in = weft_output(zone, packet->in_port), *out = weft_output(zone, port);
    if (in->byte_time <= out->byte_time)
        return false;
    WeftTime in_ps = weft_serialisation_ps(in->byte_time, weft_wire_bytes(zone, in, packet));
    WeftTime out_ps = weft_serialisation_ps(out->byte_time, weft_wire_bytes(zone, out, packet));
    if (in_ps <= out_ps)
        return false;
    packet->arrived_ps += in_ps - out_ps;
    if (packet->arrived_ps < zone->now_ps)
        return false;
    packet->next = port;
    weft_post_own(zone, packet->arrived_ps, WEFT_EVENT_CAUGHT_UP, packet->in_port, index);
    return true;
}

static inline G_ALWAYS_INLINE void commit(WeftZone *zone, uint32_t port, uint32_t index,
                                          WeftSwitchPath path)
{
    WeftPacket *packet = weft_packet(zone, index);
    WeftOutput *output = weft_output(zone, port);
    if (weft_shares_buffer(zone, path))
        packet->out_lane =
            weft_first_lane_of_group(zone, packet->in_lane) + zone->routing_lane[packet->out_lane];
    if (path != WEFT_PATH_FULL && G_UNLIKELY(output->flags & WEFT_PORT_HAS_DROPPED)) {
        weft_switch_send(zone, index, (WeftChannel){ port, packet->out_lane });
        return;
    }
    output->lanes[packet->out_lane].queued_bytes += weft_out_charge(zone, output, packet, path);
    if (!zone->waits_for_tails || !hold_for_tail(zone, port, index))
        request(zone, port, index, path);
}

static void leave_undecided(WeftZone *zone, uint32_t index)
{
    WeftUndecided *undecided = &zone->undecided[zone->device];
    uint32_t in_port = weft_packet(zone, index)->in_port, lane = weft_packet(zone, index)->in_lane;
    uint32_t limit = weft_own_kind(zone, weft_output(zone, in_port))->undecided_limit;
    /* In a shared buffer it has found all its candidates paused, so its lane is lossless. */
    if (zone->shared_ports && !weft_packet(zone, index)->is_held &&
        !weft_hold_lossless(zone, weft_packet(zone, index))) {
        weft_drop_admitted(zone, index, WEFT_DROP_NO_HEADROOM);
        return;
    }
    if (limit == 0 || undecided->count < limit) {
        undecided->count++;
        weft_packet_list_append(zone, &undecided->list, index);
        return;
    }
    weft_drop_admitted(zone, index, WEFT_DROP_QUEUE_FULL);
    if (zone->inputs)
        weft_input_release_at_once(zone, in_port, lane);
}

static inline uint32_t select_fully(WeftZone *zone, uint32_t index)
{
    if (zone->policy.combiner.group_of && weft_combiner_claims(zone, index))
        return WEFT_TAKEN;
    if (zone->planes && !weft_follow_new_routes(zone, index))
        return WEFT_TAKEN;
    if (weft_keeps_to_line(zone, weft_packet(zone, index)))
        return weft_select_along_line(zone, weft_packet(zone, index));
    if (zone->policy.select)
        return zone->policy.select(zone->policy.context, zone, index);
    if (weft_lacks_route(zone, weft_packet(zone, index))) {
        weft_drop_admitted(zone, index, WEFT_DROP_NO_ROUTE);
        return WEFT_TAKEN;
    }
    return weft_select_with_detour(zone, weft_packet(zone, index));
}

static inline G_ALWAYS_INLINE void forward(WeftZone *zone, uint32_t index, bool is_routed,
                                           WeftSwitchPath path)
{
    WeftPacket *packet = weft_packet(zone, index);
    uint32_t in_port = packet->in_port, in_lane = packet->in_lane;
    uint32_t port = path == WEFT_PATH_FULL ? select_fully(zone, index)
                    : is_routed            ? packet->next
                                           : weft_select(zone, packet);
    if (G_LIKELY(port < WEFT_TAKEN))
        commit(zone, port, index, path);
    else if (port == WEFT_NONE)
        leave_undecided(zone, index);
    else if (zone->inputs)
        weft_input_release_at_once(zone, in_port, in_lane);
}

void weft_switch_forward(WeftZone *zone, uint32_t index)
{
    forward(zone, index, false, WEFT_PATH_FULL);
}

void weft_switch_serve(WeftZone *zone, uint32_t port)
{
    serve(zone, port, weft_output(zone, port));
}

void weft_switch_reconsider(WeftZone *zone)
{
    uint32_t index = zone->undecided[zone->device].list.first;
    zone->undecided[zone->device] = (WeftUndecided){ 0 };
    for (uint32_t next; index; index = next) {
        next = weft_packet(zone, index)->next;
        forward(zone, index, false, WEFT_PATH_FULL);
    }
    if (zone->selector.reconsidered)
        zone->selector.reconsidered(zone);
}

void weft_switch_send(WeftZone *zone, uint32_t index, WeftChannel channel)
{
    weft_packet(zone, index)->out_lane = (uint8_t)channel.lane;
    commit(zone, channel.port, index, WEFT_PATH_FULL);
}

void weft_switch_send_at_once(WeftZone *zone, uint32_t index, WeftChannel channel)
{
    WeftPacket *packet = weft_packet(zone, index);
    WeftOutput *output = weft_output(zone, channel.port);
    packet->arrived_ps = zone->now_ps;
    packet->out_lane = (uint8_t)channel.lane;
    output->lanes[channel.lane].queued_bytes += weft_out_charge_bytes(zone, output, packet);
    request(zone, channel.port, index, WEFT_PATH_FULL);
}

static void go_on(WeftZone *zone, uint32_t index)
{
    if (zone->has_extras && !weft_passes_checks(zone, index))
        return;
    if (weft_keeps_to_line(zone, weft_packet(zone, index)))
        weft_deposit_copy(zone, index);
    if (zone->inputs)
        weft_input_enqueue(zone, index);
    else
        forward(zone, index, false, WEFT_PATH_FULL);
}

/* Not inlined, so that the plain path keeps its registers. */
G_NO_INLINE static void forward_lightly(WeftZone *zone, uint32_t index, bool is_routed)
{
    weft_link_acknowledge(zone, weft_packet(zone, index)->in_port);
    forward(zone, index, is_routed, WEFT_PATH_LIGHT);
}

static inline void promote_if_urgent(const WeftZone *zone, WeftPacket *packet)
{
    if (packet->is_urgent)
        packet->in_lane = weft_control_lane(zone, packet->in_lane);
}

G_NO_INLINE static void forward_shared(WeftZone *zone, uint32_t index, bool is_routed)
{
    promote_if_urgent(zone, weft_packet(zone, index));
    forward(zone, index, is_routed, WEFT_PATH_SHARED);
}

void weft_switch_arrival(WeftZone *zone, uint32_t in_port, uint32_t index)
{
    WeftPacket *packet = weft_packet(zone, index);
    packet->in_port = in_port;
    packet->arrived_ps = zone->now_ps;
    if (zone->path == WEFT_PATH_PLAIN) {
        forward(zone, index, false, WEFT_PATH_PLAIN);
    } else if (zone->path == WEFT_PATH_LIGHT) {
        forward_lightly(zone, index, false);
    } else if (zone->path == WEFT_PATH_SHARED) {
        forward_shared(zone, index, false);
    } else {
        if (zone->shared_ports)
            promote_if_urgent(zone, packet);
        weft_link_acknowledge(zone, in_port);
        if (!zone->has_extras)
            weft_count_received(zone, in_port, packet);
        if (!zone->has_extras || weft_admit(zone, index))
            go_on(zone, index);
    }
}

void weft_switch_routed_arrival(WeftZone *zone, uint32_t index)
{
    WeftPacket *packet = weft_packet(zone, index);
    packet->arrived_ps = zone->now_ps;
    if (zone->path == WEFT_PATH_PLAIN)
        commit(zone, packet->next, index, WEFT_PATH_PLAIN);
    else if (zone->path == WEFT_PATH_LIGHT)
        forward_lightly(zone, index, true);
    else
        forward_shared(zone, index, true);
}

void weft_switch_served(WeftZone *zone, uint32_t station, uint32_t server)
{
    go_on(zone, weft_finish_service(zone, station, server));
}

void weft_switch_caught_up(WeftZone *zone, uint32_t index)
{
    request(zone, weft_packet(zone, index)->next, index, WEFT_PATH_FULL);
}

void weft_switch_output_free(WeftZone *zone, uint32_t port)
{
    WeftOutput *output = weft_output(zone, port);
    output->flags &= (uint8_t)~WEFT_PORT_WAKE_POSTED;
    serve(zone, port, output);
    if (G_UNLIKELY(output->awaited_lanes) && zone->selector.offer_link)
        zone->selector.offer_link(zone, port);
}

void weft_switch_credit(WeftZone *zone, uint32_t port, uint32_t lane)
{
    WeftOutput *output = weft_output(zone, port);
    serve(zone, port, output);
    if (output->awaited_lanes >> lane & 1)
        zone->selector.offer_room(zone, port, lane);
}

/* A routing with escape lanes needs a packet to wait for all of its candidates at once. Credit
 * makes room certain before the packet chooses, but a pause comes later, so those that wait choose
 * again.
 */
void weft_switch_paused(WeftZone *zone, uint32_t port, uint32_t lane)
{
    const WeftRouting *routing = zone->parameters.routing;
    if (routing->selection != WEFT_SELECT_LEAST_LOADED || routing->lane_count == 1)
        return;
    WeftOutput *output = weft_output(zone, port);
    WeftPacketList list = { 0 };
    weft_output_take_lane(zone, output, lane, &list);
    for (uint32_t index = list.first, next; index; index = next) {
        next = weft_packet(zone, index)->next;
        output->lanes[lane].queued_bytes -= weft_packet(zone, index)->bytes;
        weft_switch_forward(zone, index);
    }
}

void weft_switch_queue_timer(WeftZone *zone, uint32_t port)
{
    WeftDropCause cause;
    for (uint32_t index; (index = weft_queue_lifetime_take_overdue(zone, port, &cause));)
        discard(zone, port, index, cause);
    weft_link_end_stall(zone, port, weft_output(zone, port));
    for (uint32_t lane = 0; lane < zone->parameters.lane_count; lane++)
        weft_switch_credit(zone, port, lane);
}
