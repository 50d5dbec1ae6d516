#include "network/switch/admission.h"

#include "base/random.h"
#include "network/links/link_down.h"
#include "network/switch/bubble.h"
#include "network/switch/queue_lifetime.h"

static bool needs_full_path(const WeftShard *shard)
{
    const WeftNetworkParameters *parameters = &shard->parameters;
    const WeftPolicy *policy = &shard->policy;
    for (uint32_t i = 0; i < parameters->class_count; i++) {
        const WeftSwitchClass *class = &parameters->classes[i];
        if (class->service_ps > 0 || class->drops_when_full || class->is_timed ||
            class->undecided_limit > 0)
            return true;
    }
    return parameters->bit_error_rate > 0 || parameters->lifetime_ps != WEFT_NEVER ||
           parameters->routing->waypoint_count > 0 || parameters->routing->may_lack_routes ||
           parameters->down_ps || parameters->has_lines || policy->inspect || policy->select ||
           policy->sending || policy->aggregator.claim;
}

void weft_admission_init(WeftShard *shard)
{
    const WeftNetworkParameters *parameters = &shard->parameters;
    bool has_servers = false, has_lossy_buffers = parameters->creditless_lanes != 0,
         has_blocks = false;
    for (uint32_t i = 0; i < parameters->class_count; i++) {
        has_servers |= parameters->classes[i].service_ps > 0;
        has_lossy_buffers |= parameters->classes[i].drops_when_full;
        has_blocks |= parameters->classes[i].block_mask > 0;
    }
    size_t port_count = shard->fabric->port_count;
    if (has_servers)
        shard->stations = g_new0(WeftStation, port_count);
    if (has_lossy_buffers)
        shard->held_bytes = g_new0(uint32_t, port_count * parameters->lane_count);
    shard->held_operands = g_new0(WeftPacketList, port_count * parameters->combining_groups);
    if (parameters->counts_packets)
        shard->traffic = weft_array_new(port_count, sizeof *shard->traffic);
    weft_queue_lifetime_init(shard);
    bool is_full = needs_full_path(shard);
    shard->has_extras = is_full || shard->lane_clocks || shard->traffic ||
                        shard->endpoints.needs_extra || shard->policy.context;
    shard->notes_departures = is_full || shard->lane_clocks;
    shard->path = is_full || shard->inputs                                      ? WEFT_PATH_FULL
                  : shard->has_extras || has_blocks || parameters->bubble_lanes ? WEFT_PATH_LIGHT
                                                                                : WEFT_PATH_PLAIN;
}

static const WeftSwitchClass *class_holding(const WeftShard *shard, const WeftPacket *packet)
{
    return weft_own_class(shard, weft_output(shard, packet->in_port));
}

static uint32_t *held_bytes(const WeftShard *shard, const WeftPacket *packet)
{
    return &shard->held_bytes[(size_t)packet->in_port * shard->parameters.lane_count +
                              packet->in_lane];
}

static bool is_creditless(const WeftShard *shard, const WeftPacket *packet)
{
    return shard->parameters.creditless_lanes >> packet->in_lane & 1;
}

static void suffer_bit_errors(const WeftShard *shard, uint32_t in_port, const WeftPacket *packet)
{
    double rate = shard->parameters.bit_error_rate;
    if (rate == 0 || shard->parameters.links_resend || weft_link_is_bus(shard, in_port))
        return;
    WeftDraw draw = weft_draw(packet->salt, in_port, WEFT_DRAW_BIT_ERROR, (uint64_t)shard->now_ps);
    double luck = weft_random_fine_share(draw), bits = 8.0 * packet->bytes;
    /* The first test is a cheap upper bound on the second. */
    if (luck < bits * rate && luck <= -expm1(bits * log1p(-rate)))
        weft_packet_extra(packet)->is_corrupt = true;
}

static bool has_expired(const WeftShard *shard, const WeftPacket *packet)
{
    return shard->now_ps - weft_packet_extra(packet)->sent_ps > shard->parameters.lifetime_ps;
}

static void return_credit(WeftShard *shard, const WeftPacket *packet, WeftTime gone_ps)
{
    weft_link_return_credit(shard, packet->in_port, packet->in_lane,
                            weft_in_charge_bytes(shard, packet), gone_ps);
}

static void report_drop(WeftShard *shard, uint32_t index, WeftDropCause cause)
{
    const WeftPacket *packet = weft_packet(shard, index);
    shard->counts.dropped[cause]++;
    WeftTime due_ps = shard->now_ps + shard->parameters.shortest_delay_ps;
    weft_partition_send_cargo(
        shard->partition, due_ps,
        weft_event(due_ps, WEFT_EVENT_LOSS, shard->fabric->switch_count + packet->destination,
                   weft_host_port(shard->fabric, packet->destination), index));
}

static void forget_held_bytes(const WeftShard *shard, const WeftPacket *packet)
{
    const WeftSwitchClass *class = class_holding(shard, packet);
    if (class->drops_when_full || is_creditless(shard, packet))
        *held_bytes(shard, packet) -= weft_charge_bytes(class, packet->bytes);
}

/* The last copy to start need not be the last to finish: another may have a slower link. */
static void leave_share(WeftShard *shard, const WeftPacket *packet, WeftTime gone_ps)
{
    uint32_t index = weft_packet_extra(packet)->buffer_share;
    weft_packet_extra(packet)->buffer_share = 0;
    if (index == WEFT_NONE)
        return;
    WeftBufferShare *share = weft_buffer_share(shard, index);
    share->read_until_ps = MAX(share->read_until_ps, gone_ps);
    if (--share->copies > 0)
        return;
    forget_held_bytes(shard, packet);
    return_credit(shard, packet, share->read_until_ps);
    weft_pool_give_back(&shard->partition->cargo, index);
}

void weft_free_buffer_at(WeftShard *shard, const WeftPacket *packet, WeftTime gone_ps)
{
    if (weft_packet_extra(packet)->buffer_share) {
        leave_share(shard, packet, gone_ps);
        return;
    }
    forget_held_bytes(shard, packet);
    return_credit(shard, packet, gone_ps);
}

void weft_free_buffer_now(WeftShard *shard, const WeftPacket *packet)
{
    weft_free_buffer_at(shard, packet, shard->now_ps);
}

void weft_drop_admitted(WeftShard *shard, uint32_t index, WeftDropCause cause)
{
    weft_free_buffer_now(shard, weft_packet(shard, index));
    report_drop(shard, index, cause);
}

static void tell_policy(WeftShard *shard, uint32_t port, const WeftPacket *packet,
                        WeftDropCause cause)
{
    if (shard->policy.dropping)
        shard->policy.dropping(shard->policy.context, port, packet, cause);
}

void weft_drop_at_output(WeftShard *shard, uint32_t port, uint32_t index, WeftDropCause cause)
{
    tell_policy(shard, port, weft_packet(shard, index), cause);
    weft_drop_admitted(shard, index, cause);
}

bool weft_note_departure(WeftShard *shard, uint32_t port, WeftPacket *packet)
{
    const WeftSwitchClass *class = class_holding(shard, packet);
    if (class->is_timed) {
        shard->counts.timed_visits++;
        shard->counts.timed_visit_ps +=
            (uint64_t)(shard->now_ps - packet->arrived_ps + class->delay_ps);
    }
    if (shard->lane_clocks)
        weft_queue_lifetime_renew(shard, port, packet->out_lane);
    if (shard->policy.sending)
        shard->policy.sending(shard->policy.context, shard, port, packet);
    if (!weft_packet_extra(packet)->buffer_share) {
        forget_held_bytes(shard, packet);
        return true;
    }
    WeftTime sending_ps = weft_serialisation_ps(weft_output(shard, port)->byte_time, packet->bytes);
    leave_share(shard, packet, shard->now_ps + sending_ps);
    return false;
}

static bool is_short_of_credit(const WeftShard *shard, double least_share)
{
    const uint32_t *first_port = &shard->fabric->first_port[shard->device];
    for (uint32_t port = first_port[0]; port < first_port[1]; port++) {
        const WeftOutput *output = weft_output(shard, port);
        if (output->peer == WEFT_NONE || output->flags & WEFT_PORT_TO_HOST)
            continue;
        const WeftSwitchClass *receiver = weft_peer_class(shard, output);
        for (uint32_t lane = 0; lane < shard->parameters.lane_count; lane++)
            if (weft_full_credit_bytes(shard, output, lane) - output->lanes[lane].credit_bytes >
                (1 - least_share) * receiver->buffer_bytes)
                return true;
    }
    return false;
}

static void start_service(WeftShard *shard, uint32_t station, uint32_t server, uint32_t index)
{
    const WeftSwitchClass *class = class_holding(shard, weft_packet(shard, index));
    WeftTime service_ps = class->service_ps;
    if (class->slow_below_credit > 0 && is_short_of_credit(shard, class->slow_below_credit)) {
        service_ps *= class->slowdown;
        shard->counts.slow_services++;
    }
    weft_packet(shard, index)->next = WEFT_NO_ITEM;
    shard->stations[station].serving[server] = index;
    weft_post_own(shard, shard->now_ps + service_ps, WEFT_EVENT_SERVED, station, server);
}

static void queue_for_service(WeftShard *shard, const WeftSwitchClass *class, uint32_t index)
{
    uint32_t station = class->shares_servers ? shard->fabric->first_port[shard->device]
                                             : weft_packet(shard, index)->in_port;
    for (uint32_t server = 0; server < class->server_count; server++) {
        if (!shard->stations[station].serving[server]) {
            start_service(shard, station, server, index);
            return;
        }
    }
    weft_packet_list_append(shard, &shard->stations[station].waiting, index);
}

uint32_t weft_finish_service(WeftShard *shard, uint32_t station, uint32_t server)
{
    WeftStation *queue = &shard->stations[station];
    uint32_t done = queue->serving[server], next = queue->waiting.first;
    queue->serving[server] = WEFT_NO_ITEM;
    if (next) {
        queue->waiting.first = weft_packet(shard, next)->next;
        start_service(shard, station, server, next);
    }
    return done;
}

bool weft_admit(WeftShard *shard, uint32_t index)
{
    const WeftPacket *packet = weft_packet(shard, index);
    const WeftSwitchClass *class = class_holding(shard, packet);
    if (shard->parameters.down_ps && weft_link_cut_packet(shard, packet->in_port, packet)) {
        return_credit(shard, packet, shard->now_ps);
        report_drop(shard, index, WEFT_DROP_LINK_DOWN);
        return false;
    }
    weft_count_received(shard, packet->in_port, packet);
    suffer_bit_errors(shard, packet->in_port, packet);
    if (class->drops_when_full || is_creditless(shard, packet)) {
        uint32_t wanted_bytes =
            *held_bytes(shard, packet) + weft_charge_bytes(class, packet->bytes);
        if (wanted_bytes > (is_creditless(shard, packet) ? shard->parameters.creditless_buffer_bytes
                                                         : class->buffer_bytes)) {
            tell_policy(shard, packet->in_port, packet, WEFT_DROP_BUFFER_FULL);
            return_credit(shard, packet, shard->now_ps);
            report_drop(shard, index, WEFT_DROP_BUFFER_FULL);
            return false;
        }
        *held_bytes(shard, packet) = wanted_bytes;
    }
    if (shard->policy.inspect && !shard->policy.inspect(shard->policy.context, shard, index))
        return false;
    if (class->service_ps > 0)
        queue_for_service(shard, class, index);
    return class->service_ps == 0;
}

bool weft_passes_checks(WeftShard *shard, uint32_t index)
{
    const WeftPacket *packet = weft_packet(shard, index);
    const WeftSwitchClass *class = class_holding(shard, packet);
    if (class->drops_corrupt && weft_packet_extra(packet)->is_corrupt)
        weft_drop_admitted(shard, index, WEFT_DROP_CORRUPT);
    else if (class->drops_expired && has_expired(shard, packet))
        weft_drop_admitted(shard, index, WEFT_DROP_EXPIRED);
    else
        return true;
    return false;
}

bool weft_host_accepts(WeftShard *shard, uint32_t port, WeftPacket *packet)
{
    if (shard->parameters.down_ps && weft_link_cut_packet(shard, port, packet)) {
        shard->counts.dropped[WEFT_DROP_LINK_DOWN]++;
        return false;
    }
    weft_count_received(shard, port, packet);
    suffer_bit_errors(shard, port, packet);
    if (shard->policy.inspect_at_host &&
        !shard->policy.inspect_at_host(shard->policy.context, shard, port, packet))
        return false;
    if (weft_packet_extra(packet)->is_corrupt)
        shard->counts.dropped[WEFT_DROP_CORRUPT]++;
    else if (has_expired(shard, packet))
        shard->counts.dropped[WEFT_DROP_EXPIRED]++;
    else
        return true;
    return false;
}
