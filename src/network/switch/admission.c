#include "network/switch/admission.h"

#include "base/random.h"
#include "network/links/link_down.h"
#include "network/switch/bubble.h"
#include "network/switch/queue_lifetime.h"

static bool needs_full_path(const WeftZone *zone)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    const WeftPolicy *policy = &zone->policy;
    for (uint32_t i = 0; i < parameters->kind_count; i++) {
        const WeftSwitchKind *kind = &parameters->kinds[i];
        if (kind->service_ps > 0 || kind->drops_when_full || kind->is_timed ||
            kind->undecided_limit > 0)
            return true;
    }
    return parameters->bit_error_rate > 0 || parameters->lifetime_ps != WEFT_NEVER ||
           parameters->routing->waypoint_count > 0 || parameters->routing->may_lack_routes ||
           parameters->down_ps || parameters->has_lines || policy->inspect || policy->select ||
           policy->sending || policy->aggregator.claim;
}

void weft_admission_init(WeftZone *zone)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    bool has_servers = false, has_lossy_buffers = parameters->creditless_lanes != 0,
         has_blocks = false;
    for (uint32_t i = 0; i < parameters->kind_count; i++) {
        has_servers |= parameters->kinds[i].service_ps > 0;
        has_lossy_buffers |= parameters->kinds[i].drops_when_full;
        has_blocks |= parameters->kinds[i].block_mask > 0;
    }
    size_t port_count = zone->fabric->port_count;
    if (has_servers)
        zone->stations = g_new0(WeftStation, port_count);
    if (has_lossy_buffers)
        zone->held_bytes = g_new0(uint32_t, port_count * parameters->lane_count);
    zone->held_operands = g_new0(WeftPacketList, port_count * parameters->combining_groups);
    if (parameters->counts_packets)
        zone->traffic = weft_array_new(port_count, sizeof *zone->traffic);
    weft_queue_lifetime_init(zone);
    bool is_full = needs_full_path(zone);
    zone->has_extras = is_full || zone->lane_clocks || zone->traffic ||
                       zone->endpoints.needs_extra || zone->policy.context;
    zone->notes_departures = is_full || zone->lane_clocks;
    zone->path = is_full || zone->inputs                                      ? WEFT_PATH_FULL
                 : zone->has_extras || has_blocks || parameters->bubble_lanes ? WEFT_PATH_LIGHT
                                                                              : WEFT_PATH_PLAIN;
}

static const WeftSwitchKind *kind_holding(const WeftZone *zone, const WeftPacket *packet)
{
    return weft_own_kind(zone, weft_output(zone, packet->in_port));
}

static uint32_t *held_bytes(const WeftZone *zone, const WeftPacket *packet)
{
    return &zone->held_bytes[(size_t)packet->in_port * zone->parameters.lane_count +
                             packet->in_lane];
}

static bool is_creditless(const WeftZone *zone, const WeftPacket *packet)
{
    return zone->parameters.creditless_lanes >> packet->in_lane & 1;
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

static void forget_held_bytes(const WeftZone *zone, const WeftPacket *packet)
{
    const WeftSwitchKind *kind = kind_holding(zone, packet);
    if (kind->drops_when_full || is_creditless(zone, packet))
        *held_bytes(zone, packet) -= weft_charge_bytes(kind, packet->bytes);
}

/* The last copy to start need not be the last to finish: another may have a slower link. */
static void leave_share(WeftZone *zone, const WeftPacket *packet, WeftTime gone_ps)
{
    uint32_t index = weft_packet_extra(packet)->buffer_share;
    weft_packet_extra(packet)->buffer_share = 0;
    if (index == WEFT_NONE)
        return;
    WeftBufferShare *share = weft_buffer_share(zone, index);
    share->read_until_ps = MAX(share->read_until_ps, gone_ps);
    if (--share->copies > 0)
        return;
    forget_held_bytes(zone, packet);
    return_credit(zone, packet, share->read_until_ps);
    weft_pool_give_back(&zone->partition->cargo, index);
}

void weft_free_buffer_at(WeftZone *zone, const WeftPacket *packet, WeftTime gone_ps)
{
    if (weft_packet_extra(packet)->buffer_share) {
        leave_share(zone, packet, gone_ps);
        return;
    }
    forget_held_bytes(zone, packet);
    return_credit(zone, packet, gone_ps);
}

void weft_free_buffer_now(WeftZone *zone, const WeftPacket *packet)
{
    weft_free_buffer_at(zone, packet, zone->now_ps);
}

void weft_drop_admitted(WeftZone *zone, uint32_t index, WeftDropCause cause)
{
    weft_free_buffer_now(zone, weft_packet(zone, index));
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
    if (zone->lane_clocks)
        weft_queue_lifetime_renew(zone, port, packet->out_lane);
    if (zone->policy.sending)
        zone->policy.sending(zone->policy.context, zone, port, packet);
    if (!weft_packet_extra(packet)->buffer_share) {
        forget_held_bytes(zone, packet);
        return true;
    }
    WeftTime sending_ps = weft_serialisation_ps(weft_output(zone, port)->byte_time, packet->bytes);
    leave_share(zone, packet, zone->now_ps + sending_ps);
    return false;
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
    if (kind->drops_when_full || is_creditless(zone, packet)) {
        uint32_t wanted_bytes = *held_bytes(zone, packet) + weft_charge_bytes(kind, packet->bytes);
        if (wanted_bytes > (is_creditless(zone, packet) ? zone->parameters.creditless_buffer_bytes
                                                        : kind->buffer_bytes)) {
            tell_policy(zone, packet->in_port, packet, WEFT_DROP_BUFFER_FULL);
            return_credit(zone, packet, zone->now_ps);
            report_drop(zone, index, WEFT_DROP_BUFFER_FULL);
            return false;
        }
        *held_bytes(zone, packet) = wanted_bytes;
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
