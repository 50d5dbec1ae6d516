#include "network/switch/switch.h"

#include "network/links/link_down.h"
#include "network/selection/detour.h"
#include "network/selection/no_route.h"
#include "network/selection/selection.h"
#include "network/selection/undecided.h"
#include "network/switch/departure.h"
#include "network/switch/deposit.h"
#include "network/switch/input_queue.h"
#include "network/switch/output_queue.h"
#include "network/switch/queue_lifetime.h"

/* For a packet that is counted in its lane's queued_bytes. As to `path`, see departure.h. */
static inline G_ALWAYS_INLINE void depart(WeftShard *shard, uint32_t port, WeftOutput *output,
                                          uint32_t index, WeftSwitchPath path)
{
    const WeftPacket *packet = weft_packet(shard, index);
    shard->counts.queue_delay_ps += (uint64_t)(shard->now_ps - packet->arrived_ps);
    if (G_UNLIKELY(shard->link_uses))
        weft_count_wait(shard, port, packet);
    output->lanes[packet->out_lane].queued_bytes -= weft_out_charge(shard, output, packet, path);
    weft_depart(shard, port, output, index, path);
}

static void serve_free_link(WeftShard *shard, uint32_t port, WeftOutput *output)
{
    WeftGrant grant = weft_arbitrate(shard, port, output);
    if (!grant.queue) {
        if (grant.lacks_credit)
            weft_link_stall(shard, port, output);
        return;
    }
    uint32_t index = weft_output_dequeue(shard, output, grant);
    if (shard->path == WEFT_PATH_PLAIN)
        depart(shard, port, output, index, WEFT_PATH_PLAIN);
    else if (shard->path == WEFT_PATH_LIGHT && !shard->lane_clocks)
        depart(shard, port, output, index, WEFT_PATH_LIGHT);
    else
        depart(shard, port, output, index, WEFT_PATH_FULL);
    if (output->first_queue && !(output->flags & WEFT_PORT_WAKE_POSTED))
        weft_wake_when_free(shard, port, output);
}

/* Sends the next waiting packet if one can go, and otherwise sees to it that it is tried again. */
static inline G_ALWAYS_INLINE void serve(WeftShard *shard, uint32_t port, WeftOutput *output)
{
    if (output->flags & WEFT_PORT_WAKE_POSTED || !output->first_queue)
        return;
    if (output->busy_until_ps <= shard->now_ps)
        serve_free_link(shard, port, output);
    else
        weft_wake_when_free(shard, port, output);
}

/* Drops a packet that has chosen an output, and is in none of its queues. */
static void discard(WeftShard *shard, uint32_t port, uint32_t index, WeftDropCause cause)
{
    WeftOutput *output = weft_output(shard, port);
    const WeftPacket *packet = weft_packet(shard, index);
    uint32_t in_port = packet->in_port, in_lane = packet->in_lane;
    output->lanes[packet->out_lane].queued_bytes -= weft_out_charge_bytes(shard, output, packet);
    weft_drop_at_output(shard, port, index, cause);
    if (shard->inputs)
        weft_input_release_at_once(shard, in_port, in_lane);
}

void weft_switch_empty_output(WeftShard *shard, uint32_t port)
{
    WeftOutput *output = weft_output(shard, port);
    while (output->first_queue) {
        WeftGrant first = { .queue = output->first_queue };
        discard(shard, port, weft_output_dequeue(shard, output, first), WEFT_DROP_LINK_DOWN);
    }
    weft_link_end_stall(shard, port, output);
}

static inline G_ALWAYS_INLINE void request(WeftShard *shard, uint32_t port, uint32_t index,
                                           WeftSwitchPath path)
{
    WeftOutput *output = weft_output(shard, port);
    const WeftPacket *packet = weft_packet(shard, index);
    if (path == WEFT_PATH_FULL && weft_link_is_down(shard, port)) {
        discard(shard, port, index, WEFT_DROP_LINK_DOWN);
        return;
    }
    if (path == WEFT_PATH_FULL && shard->lane_clocks &&
        weft_lane_is_stalled(shard, port, packet->out_lane)) {
        discard(shard, port, index, WEFT_DROP_LANE_STALLED);
        return;
    }
    if (weft_can_leave_at_once(shard, output, packet) &&
        (path != WEFT_PATH_FULL || !shard->inputs)) {
        depart(shard, port, output, index, path);
        return;
    }
    weft_output_enqueue(shard, output, index);
    if (path != WEFT_PATH_PLAIN && shard->lane_clocks)
        weft_queue_lifetime_watch(shard, port);
    if (shard->inputs)
        weft_input_lane(shard, packet->in_port, packet->in_lane)->output = port;
    serve(shard, port, output);
}

/* From a slow link to a fast one, the head must wait so that it does not outrun the tail. */
static bool hold_for_tail(WeftShard *shard, uint32_t port, uint32_t index)
{
    WeftPacket *packet = weft_packet(shard, index);
    const WeftOutput *in = weft_output(shard, packet->in_port), *out = weft_output(shard, port);
    if (in->byte_time <= out->byte_time)
        return false;
    WeftTime in_ps = weft_serialisation_ps(in->byte_time, weft_wire_bytes(shard, in, packet));
    WeftTime out_ps = weft_serialisation_ps(out->byte_time, weft_wire_bytes(shard, out, packet));
    if (in_ps <= out_ps)
        return false;
    packet->arrived_ps += in_ps - out_ps;
    if (packet->arrived_ps < shard->now_ps)
        return false;
    packet->next = port;
    weft_post_own(shard, packet->arrived_ps, WEFT_EVENT_CAUGHT_UP, packet->in_port, index);
    return true;
}

static inline G_ALWAYS_INLINE void commit(WeftShard *shard, uint32_t port, uint32_t index,
                                          WeftSwitchPath path)
{
    const WeftPacket *packet = weft_packet(shard, index);
    WeftOutput *output = weft_output(shard, port);
    output->lanes[packet->out_lane].queued_bytes += weft_out_charge(shard, output, packet, path);
    if (!shard->waits_for_tails || !hold_for_tail(shard, port, index))
        request(shard, port, index, path);
}

static void leave_undecided(WeftShard *shard, uint32_t index)
{
    WeftUndecided *undecided = &shard->undecided[shard->device];
    uint32_t in_port = weft_packet(shard, index)->in_port,
             lane = weft_packet(shard, index)->in_lane;
    uint32_t limit = weft_own_class(shard, weft_output(shard, in_port))->undecided_limit;
    if (limit == 0 || undecided->count < limit) {
        undecided->count++;
        weft_packet_list_append(shard, &undecided->list, index);
        return;
    }
    weft_drop_admitted(shard, index, WEFT_DROP_QUEUE_FULL);
    if (shard->inputs)
        weft_input_release_at_once(shard, in_port, lane);
}

static inline uint32_t select_fully(WeftShard *shard, uint32_t index)
{
    const WeftAggregator *aggregator = &shard->policy.aggregator;
    if (aggregator->claim && aggregator->claim(aggregator->context, shard, index))
        return WEFT_TAKEN;
    if (shard->planes && !weft_follow_new_routes(shard, index))
        return WEFT_TAKEN;
    if (weft_keeps_to_line(shard, weft_packet(shard, index)))
        return weft_select_along_line(shard, weft_packet(shard, index));
    if (shard->policy.select)
        return shard->policy.select(shard->policy.context, shard, index);
    if (weft_lacks_route(shard, weft_packet(shard, index))) {
        weft_drop_admitted(shard, index, WEFT_DROP_NO_ROUTE);
        return WEFT_TAKEN;
    }
    return weft_select_with_detour(shard, weft_packet(shard, index));
}

static inline G_ALWAYS_INLINE void forward(WeftShard *shard, uint32_t index, bool is_routed,
                                           WeftSwitchPath path)
{
    WeftPacket *packet = weft_packet(shard, index);
    uint32_t in_port = packet->in_port, in_lane = packet->in_lane;
    uint32_t port = path == WEFT_PATH_FULL ? select_fully(shard, index)
                    : is_routed            ? packet->next
                                           : weft_select(shard, packet);
    if (path == WEFT_PATH_LIGHT && port < WEFT_TAKEN &&
        weft_output(shard, port)->flags & WEFT_PORT_HAS_DROPPED)
        weft_switch_send(shard, index, (WeftChannel){ port, packet->out_lane });
    else if (G_LIKELY(port < WEFT_TAKEN))
        commit(shard, port, index, path);
    else if (port == WEFT_NONE)
        leave_undecided(shard, index);
    else if (shard->inputs)
        weft_input_release_at_once(shard, in_port, in_lane);
}

void weft_switch_forward(WeftShard *shard, uint32_t index)
{
    forward(shard, index, false, WEFT_PATH_FULL);
}

void weft_switch_serve(WeftShard *shard, uint32_t port)
{
    serve(shard, port, weft_output(shard, port));
}

void weft_switch_reconsider(WeftShard *shard)
{
    uint32_t index = shard->undecided[shard->device].list.first;
    shard->undecided[shard->device] = (WeftUndecided){ 0 };
    for (uint32_t next; index; index = next) {
        next = weft_packet(shard, index)->next;
        forward(shard, index, false, WEFT_PATH_FULL);
    }
    if (shard->parameters.takes_free_links)
        weft_end_forsaken_stalls(shard);
}

void weft_switch_send(WeftShard *shard, uint32_t index, WeftChannel channel)
{
    weft_packet(shard, index)->out_lane = (uint8_t)channel.lane;
    commit(shard, channel.port, index, WEFT_PATH_FULL);
}

void weft_switch_send_at_once(WeftShard *shard, uint32_t index, WeftChannel channel)
{
    WeftPacket *packet = weft_packet(shard, index);
    WeftOutput *output = weft_output(shard, channel.port);
    packet->out_lane = (uint8_t)channel.lane;
    output->lanes[channel.lane].queued_bytes += weft_out_charge_bytes(shard, output, packet);
    request(shard, channel.port, index, WEFT_PATH_FULL);
}

static void go_on(WeftShard *shard, uint32_t index)
{
    if (shard->has_extras && !weft_passes_checks(shard, index))
        return;
    if (weft_keeps_to_line(shard, weft_packet(shard, index)))
        weft_deposit_copy(shard, index);
    if (shard->inputs)
        weft_input_enqueue(shard, index);
    else
        forward(shard, index, false, WEFT_PATH_FULL);
}

/* Not inlined, so that the plain path keeps its registers. */
G_NO_INLINE static void forward_lightly(WeftShard *shard, uint32_t index, bool is_routed)
{
    const WeftPacket *packet = weft_packet(shard, index);
    weft_count_received(shard, packet->in_port, packet);
    weft_link_acknowledge(shard, packet->in_port);
    forward(shard, index, is_routed, WEFT_PATH_LIGHT);
}

void weft_switch_arrival(WeftShard *shard, uint32_t in_port, uint32_t index)
{
    WeftPacket *packet = weft_packet(shard, index);
    packet->in_port = in_port;
    packet->arrived_ps = shard->now_ps;
    if (shard->path == WEFT_PATH_PLAIN) {
        forward(shard, index, false, WEFT_PATH_PLAIN);
    } else if (shard->path == WEFT_PATH_LIGHT) {
        forward_lightly(shard, index, false);
    } else {
        weft_link_acknowledge(shard, in_port);
        if (!shard->has_extras || weft_admit(shard, index))
            go_on(shard, index);
    }
}

void weft_switch_routed_arrival(WeftShard *shard, uint32_t index)
{
    WeftPacket *packet = weft_packet(shard, index);
    packet->arrived_ps = shard->now_ps;
    if (shard->path == WEFT_PATH_PLAIN)
        commit(shard, packet->next, index, WEFT_PATH_PLAIN);
    else
        forward_lightly(shard, index, true);
}

void weft_switch_served(WeftShard *shard, uint32_t station, uint32_t server)
{
    go_on(shard, weft_finish_service(shard, station, server));
}

void weft_switch_caught_up(WeftShard *shard, uint32_t index)
{
    request(shard, weft_packet(shard, index)->next, index, WEFT_PATH_FULL);
}

void weft_switch_output_free(WeftShard *shard, uint32_t port)
{
    WeftOutput *output = weft_output(shard, port);
    output->flags &= (uint8_t)~WEFT_PORT_WAKE_POSTED;
    serve(shard, port, output);
    if (G_UNLIKELY(output->awaited_lanes) && shard->parameters.takes_free_links)
        weft_offer_link(shard, port);
}

void weft_switch_credit(WeftShard *shard, uint32_t port, uint32_t lane)
{
    WeftOutput *output = weft_output(shard, port);
    serve(shard, port, output);
    if (!(output->awaited_lanes >> lane & 1))
        return;
    if (shard->parameters.takes_free_links)
        weft_offer_link(shard, port);
    else
        weft_offer_room(shard, port, lane);
}

void weft_switch_queue_timer(WeftShard *shard, uint32_t port)
{
    WeftDropCause cause;
    for (uint32_t index; (index = weft_queue_lifetime_take_overdue(shard, port, &cause));)
        discard(shard, port, index, cause);
    weft_link_end_stall(shard, port, weft_output(shard, port));
    for (uint32_t lane = 0; lane < shard->parameters.lane_count; lane++)
        weft_switch_credit(shard, port, lane);
}
