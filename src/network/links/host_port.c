#include "network/links/host_port.h"

#include "network/links/link_down.h"
#include "network/links/link_retry.h"
#include "network/switch/admission.h"

static uint32_t lane_with_most_credit(const WeftZone *zone, const WeftOutput *output)
{
    uint32_t best = 0;
    for (uint32_t lane = 1; lane < zone->parameters.lane_count; lane++)
        if (output->lanes[lane].credit_bytes > output->lanes[best].credit_bytes &&
            !(zone->parameters.creditless_lanes >> lane & 1))
            best = lane;
    return best;
}

static void inject(WeftZone *zone, uint32_t host, uint32_t port, uint32_t lane)
{
    uint32_t index = weft_pool_take(&zone->partition->cargo);
    WeftPacket *packet = weft_packet(zone, index);
    __builtin_prefetch(weft_packet(zone, zone->partition->cargo.first_free), 1);
    if (zone->has_extras)
        *weft_packet_extra(packet) = (WeftPacketExtra){ .sent_ps = zone->now_ps };
    zone->endpoints.take(zone->endpoints.context, zone->partition->index, zone->now_ps, host,
                         packet);
    packet->destination_switch = zone->sockets[packet->destination].device % WEFT_MAX_SWITCHES;
    packet->entry_lane = zone->parameters.entry_lanes[lane] & 15u;
    packet->hops = 0;
    packet->out_lane = (uint8_t)lane;
    zone->counts.created++;
    if (zone->policy.sending)
        zone->policy.sending(zone->policy.context, zone, port, packet);
    WeftOutput *output = weft_output(zone, port);
    uint64_t earlier = output->sent;
    uint32_t charge_bytes =
        zone->shared_ports ? 0 : weft_charge_bytes(weft_peer_kind(zone, output), packet->bytes);
    if (G_UNLIKELY(zone->parameters.links_resend) && !weft_link_is_down(zone, port))
        weft_link_send_until_sound(zone, port, output, index, charge_bytes);
    else
        weft_link_send(zone, port, output, index, charge_bytes, 0);
    /* What a host puts into a dead link is lost, and has not used it. */
    if (G_LIKELY(!weft_link_is_down(zone, port)))
        return;
    if (output->sent < earlier && zone->traffic)
        zone->traffic[port].sent_packets -= WEFT_RECENT_PACKETS;
    output->sent = earlier;
}

static void wait_to_send(WeftZone *zone, uint32_t port, WeftOutput *output, WeftOffer offer)
{
    bool is_busy = output->busy_until_ps > zone->now_ps;
    if (offer.awaits_credit && !is_busy)
        weft_link_stall(zone, port, output);
    else
        weft_link_end_stall(zone, port, output);
    WeftTime wake_ps = offer.awaits_credit && is_busy ? output->busy_until_ps
                                                      : MAX(offer.ready_ps, output->busy_until_ps);
    if (wake_ps < output->wake_ps) {
        output->wake_ps = wake_ps;
        weft_post_own(zone, wake_ps, WEFT_EVENT_HOST_READY, port, 0);
    }
}

void weft_host_send(WeftZone *zone, uint32_t port)
{
    WeftOutput *output = weft_output(zone, port);
    uint32_t host = zone->device - zone->fabric->switch_count;
    for (;;) {
        WeftOffer offer = zone->endpoints.offer(zone->endpoints.context, zone->partition->index,
                                                zone->now_ps, host, output->lanes);
        if (MAX(offer.ready_ps, output->busy_until_ps) > zone->now_ps) {
            wait_to_send(zone, port, output, offer);
            return;
        }
        uint32_t lane =
            zone->endpoints.chooses_lanes ? offer.lane : lane_with_most_credit(zone, output);
        if (output->lanes[lane].credit_bytes < offer.bytes) {
            weft_link_stall(zone, port, output);
            return;
        }
        inject(zone, host, port, lane);
    }
}

void weft_host_ready(WeftZone *zone, uint32_t port)
{
    WeftOutput *output = weft_output(zone, port);
    /* An earlier wake-up may have taken this one's place. */
    if (output->wake_ps != zone->now_ps)
        return;
    output->wake_ps = WEFT_NEVER;
    weft_host_send(zone, port);
}

void weft_host_loss(WeftZone *zone, uint32_t index)
{
    zone->endpoints.lose(zone->endpoints.context, zone->partition->index, zone->now_ps,
                         weft_packet(zone, index));
    weft_pool_give_back(&zone->partition->cargo, index);
}

void weft_host_delivery(WeftZone *zone, uint32_t port, uint32_t index)
{
    WeftPacket *packet = weft_packet(zone, index);
    if (zone->path == WEFT_PATH_FULL && !weft_host_accepts(zone, port, packet)) {
        weft_host_loss(zone, index);
        return;
    }
    zone->counts.delivered++;
    zone->counts.delivered_hops += packet->hops - 1u;
    bool has_news = zone->endpoints.receive(zone->endpoints.context, zone->partition->index,
                                            zone->now_ps, packet);
    weft_pool_give_back(&zone->partition->cargo, index);
    if (has_news)
        weft_host_send(zone, port);
}

void weft_host_wake(WeftNetwork *network, uint32_t host, WeftTime now_ps)
{
    const WeftFabric *fabric = network->zones->fabric;
    uint32_t device = fabric->switch_count + host, port = weft_host_port(fabric, host);
    WeftZone *zone = weft_zone_of(network, device);
    if (weft_output(zone, port)->wake_ps == now_ps)
        return;
    weft_output(zone, port)->wake_ps = now_ps;
    weft_event_queue_post(&zone->partition->queue, now_ps,
                          weft_event(now_ps, WEFT_EVENT_HOST_READY, device, port, 0));
}
