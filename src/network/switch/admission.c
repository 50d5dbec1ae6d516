#include "network/switch/admission.h"

#include "base/random.h"
#include "network/flow_control/flow_control.h"
#include "network/links/link_down.h"
#include "network/switch/queue_lifetime.h"

static const WeftSwitchKind *kind_holding(const WeftZone *zone, const WeftPacket *packet)
{
    return weft_own_kind(zone, weft_output(zone, packet->in_port));
}

unsigned weft_start_checks(WeftZone *zone)
{
    bool can_spoil =
        zone->parameters.bit_error_rate > 0 || zone->parameters.lifetime_ps != WEFT_NEVER;
    return can_spoil ? WEFT_NEEDS_ADMISSION : 0;
}

static void suffer_bit_errors(const WeftZone *zone, uint32_t in_port, const WeftPacket *packet)
{
    double rate = zone->parameters.bit_error_rate;
    if (rate == 0 || zone->parameters.links_resend || weft_link_is_bus(zone, in_port))
        return;
    WeftDraw draw = weft_draw(packet->salt, in_port, WEFT_DRAW_BIT_ERROR, (uint64_t)zone->now_ps);
    double luck = weft_random_fine_share(draw), bits = 8.0 * packet->bytes;
    /* The first test is a cheap upper bound on the second. */
    if (luck < bits * rate && luck <= -expm1(bits * log1p(-rate)))
        weft_packet_extra(packet)->is_corrupt = true;
}

static bool has_expired(const WeftZone *zone, const WeftPacket *packet)
{
    return zone->now_ps - weft_packet_extra(packet)->sent_ps > zone->parameters.lifetime_ps;
}

static void return_credit(WeftZone *zone, const WeftPacket *packet, WeftTime gone_ps)
{
    if (!zone->shared_ports)
        weft_link_return_credit(zone, packet->in_port, packet->in_lane,
                                weft_in_charge_bytes(zone, packet), gone_ps);
}

static void report_drop(WeftZone *zone, uint32_t index, WeftDropCause cause)
{
    const WeftPacket *packet = weft_packet(zone, index);
    zone->counts.dropped[cause]++;
    WeftTime due_ps = zone->now_ps + zone->parameters.shortest_delay_ps;
    weft_partition_send_cargo(zone->partition, due_ps,
                              weft_event(due_ps, WEFT_EVENT_LOSS,
                                         zone->fabric->switch_count + packet->destination,
                                         weft_host_port(zone->fabric, packet->destination), index));
}

static void release(WeftZone *zone, const WeftPacket *packet)
{
    const WeftFlowControl *flow = weft_flow_holding(zone, packet);
    if (flow->release)
        flow->release(zone, flow, packet);
}

static uint32_t buffer_share_of(const WeftZone *zone, const WeftPacket *packet)
{
    return zone->has_extras ? weft_packet_extra(packet)->buffer_share : 0;
}

/* The last copy to start need not be the last to finish: another may have a slower link. */
void weft_free_buffer_at(WeftZone *zone, const WeftPacket *packet, WeftTime gone_ps)
{
    uint32_t index = buffer_share_of(zone, packet);
    if (index)
        weft_packet_extra(packet)->buffer_share = 0;
    if (index == WEFT_NONE)
        return;
    if (index) {
        WeftBufferShare *share = weft_buffer_share(zone, index);
        gone_ps = share->read_until_ps = MAX(share->read_until_ps, gone_ps);
        if (--share->copies > 0)
            return;
        weft_pool_give_back(&zone->partition->cargo, index);
    }
    release(zone, packet);
    return_credit(zone, packet, gone_ps);
}

void weft_drop_admitted(WeftZone *zone, uint32_t index, WeftDropCause cause)
{
    weft_free_buffer_at(zone, weft_packet(zone, index), zone->now_ps);
    report_drop(zone, index, cause);
}

static void tell_policy(WeftZone *zone, uint32_t port, const WeftPacket *packet,
                        WeftDropCause cause)
{
    if (zone->policy.dropping)
        zone->policy.dropping(zone->policy.context, port, packet, cause);
}

void weft_drop_at_output(WeftZone *zone, uint32_t port, uint32_t index, WeftDropCause cause)
{
    tell_policy(zone, port, weft_packet(zone, index), cause);
    weft_drop_admitted(zone, index, cause);
}

bool weft_note_departure(WeftZone *zone, uint32_t port, WeftPacket *packet)
{
    const WeftSwitchKind *kind = kind_holding(zone, packet);
    if (kind->is_timed) {
        zone->counts.timed_visits++;
        zone->counts.timed_visit_ps +=
            (uint64_t)(zone->now_ps - packet->arrived_ps + kind->delay_ps);
    }
    if (zone->moved_ps)
        weft_queue_lifetime_renew(zone, port, packet->out_lane);
    if (zone->policy.sending)
        zone->policy.sending(zone->policy.context, zone, port, packet);
    if (!buffer_share_of(zone, packet)) {
        release(zone, packet);
        return true;
    }
    WeftTime sending_ps = weft_serialisation_ps(weft_output(zone, port)->byte_time, packet->bytes);
    weft_free_buffer_at(zone, packet, zone->now_ps + sending_ps);
    return false;
}

unsigned weft_start_servers(WeftZone *zone)
{
    bool is_timed = false;
    for (uint32_t i = 0; i < zone->parameters.kind_count; i++) {
        is_timed |= zone->parameters.kinds[i].is_timed;
        if (zone->parameters.kinds[i].service_ps > 0 && !zone->stations)
            zone->stations = g_new0(WeftStation, zone->fabric->port_count);
    }
    return zone->stations || is_timed ? WEFT_NEEDS_ADMISSION : 0;
}

static bool is_short_of_credit(const WeftZone *zone, double least_share)
{
    const uint32_t *first_port = &zone->fabric->first_port[zone->device];
    for (uint32_t port = first_port[0]; port < first_port[1]; port++) {
        const WeftOutput *output = weft_output(zone, port);
        if (output->peer == WEFT_NONE || output->flags & WEFT_PORT_TO_HOST)
            continue;
        const WeftSwitchKind *receiver = weft_peer_kind(zone, output);
        for (uint32_t lane = 0; lane < zone->parameters.lane_count; lane++)
            if (weft_full_credit_bytes(zone, output, lane) - output->lanes[lane].credit_bytes >
                (1 - least_share) * receiver->buffer_bytes)
                return true;
    }
    return false;
}

static void start_service(WeftZone *zone, uint32_t station, uint32_t server, uint32_t index)
{
    const WeftSwitchKind *kind = kind_holding(zone, weft_packet(zone, index));
    WeftTime service_ps = kind->service_ps;
    if (kind->slow_below_credit > 0 && is_short_of_credit(zone, kind->slow_below_credit)) {
        service_ps *= kind->slowdown;
        zone->counts.slow_services++;
    }
    weft_packet(zone, index)->next = WEFT_NO_ITEM;
    zone->stations[station].serving[server] = index;
    weft_post_own(zone, zone->now_ps + service_ps, WEFT_EVENT_SERVED, station, server);
}

static void queue_for_service(WeftZone *zone, const WeftSwitchKind *kind, uint32_t index)
{
    uint32_t station = kind->shares_servers ? zone->fabric->first_port[zone->device]
                                            : weft_packet(zone, index)->in_port;
    for (uint32_t server = 0; server < kind->server_count; server++) {
        if (!zone->stations[station].serving[server]) {
            start_service(zone, station, server, index);
            return;
        }
    }
    weft_packet_list_append(zone, &zone->stations[station].waiting, index);
}

uint32_t weft_finish_service(WeftZone *zone, uint32_t station, uint32_t server)
{
    WeftStation *queue = &zone->stations[station];
    uint32_t done = queue->serving[server], next = queue->waiting.first;
    queue->serving[server] = WEFT_NO_ITEM;
    if (next) {
        queue->waiting.first = weft_packet(zone, next)->next;
        start_service(zone, station, server, next);
    }
    return done;
}

bool weft_admit(WeftZone *zone, uint32_t index)
{
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftSwitchKind *kind = kind_holding(zone, packet);
    if (zone->parameters.down_ps && weft_link_cut_packet(zone, packet->in_port, packet)) {
        return_credit(zone, packet, zone->now_ps);
        report_drop(zone, index, WEFT_DROP_LINK_DOWN);
        return false;
    }
    weft_count_received(zone, packet->in_port, packet);
    suffer_bit_errors(zone, packet->in_port, packet);
    const WeftFlowControl *flow = weft_flow_holding(zone, packet);
    if (flow->admit && !flow->admit(zone, flow, packet)) {
        tell_policy(zone, packet->in_port, packet, WEFT_DROP_BUFFER_FULL);
        return_credit(zone, packet, zone->now_ps);
        report_drop(zone, index, WEFT_DROP_BUFFER_FULL);
        return false;
    }
    if (zone->policy.inspect && !zone->policy.inspect(zone->policy.context, zone, index))
        return false;
    if (kind->service_ps > 0)
        queue_for_service(zone, kind, index);
    return kind->service_ps == 0;
}

bool weft_passes_checks(WeftZone *zone, uint32_t index)
{
    const WeftPacket *packet = weft_packet(zone, index);
    const WeftSwitchKind *kind = kind_holding(zone, packet);
    if (kind->drops_corrupt && weft_packet_extra(packet)->is_corrupt)
        weft_drop_admitted(zone, index, WEFT_DROP_CORRUPT);
    else if (kind->drops_expired && has_expired(zone, packet))
        weft_drop_admitted(zone, index, WEFT_DROP_EXPIRED);
    else
        return true;
    return false;
}

bool weft_host_accepts(WeftZone *zone, uint32_t port, WeftPacket *packet)
{
    if (zone->parameters.down_ps && weft_link_cut_packet(zone, port, packet)) {
        zone->counts.dropped[WEFT_DROP_LINK_DOWN]++;
        return false;
    }
    weft_count_received(zone, port, packet);
    if (!zone->has_extras)
        return true;
    suffer_bit_errors(zone, port, packet);
    if (zone->policy.inspect_at_host &&
        !zone->policy.inspect_at_host(zone->policy.context, zone, port, packet))
        return false;
    if (weft_packet_extra(packet)->is_corrupt)
        zone->counts.dropped[WEFT_DROP_CORRUPT]++;
    else if (has_expired(zone, packet))
        zone->counts.dropped[WEFT_DROP_EXPIRED]++;
    else
        return true;
    return false;
}
