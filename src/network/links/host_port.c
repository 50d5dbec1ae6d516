#include "network/links/host_port.h"

#include "network/links/link_down.h"
#include "network/links/link_retry.h"
#include "network/switch/admission.h"

static uint32_t lane_with_most_credit(const WeftShard *shard, const WeftOutput *output)
{
    uint32_t best = 0;
    for (uint32_t lane = 1; lane < shard->parameters.lane_count; lane++)
        if (output->lanes[lane].credit_bytes > output->lanes[best].credit_bytes &&
            !(shard->parameters.creditless_lanes >> lane & 1))
            best = lane;
    return best;
}

static void inject(WeftShard *shard, uint32_t host, uint32_t port, uint32_t lane)
{
    uint32_t index = weft_pool_take(&shard->partition->cargo);
    WeftPacket *packet = weft_packet(shard, index);
    if (shard->has_extras)
        *weft_packet_extra(packet) = (WeftPacketExtra){ .sent_ps = shard->now_ps };
    shard->endpoints.take(shard->endpoints.context, shard->partition->index, shard->now_ps, host,
                          packet);
    packet->destination_switch = shard->sockets[packet->destination].device % WEFT_MAX_SWITCHES;
    packet->entry_lane = shard->parameters.entry_lanes[lane];
    packet->hops = 0;
    packet->out_lane = (uint8_t)lane;
    shard->counts.created++;
    if (shard->policy.sending)
        shard->policy.sending(shard->policy.context, shard, port, packet);
    WeftOutput *output = weft_output(shard, port);
    uint64_t earlier_bytes = output->sent_bytes;
    uint32_t charge_bytes = weft_charge_bytes(weft_peer_class(shard, output), packet->bytes);
    if (G_UNLIKELY(shard->parameters.links_resend) && !weft_link_is_down(shard, port))
        weft_link_send_until_sound(shard, port, output, index, charge_bytes);
    else
        weft_link_send(shard, port, output, index, charge_bytes);
    /* What a host puts into a dead link is lost, and has not used it. */
    if (weft_link_is_down(shard, port))
        output->sent_bytes = earlier_bytes;
    else
        weft_count_sent(shard, port);
}

static void wait_to_send(WeftShard *shard, uint32_t port, WeftOutput *output, WeftOffer offer)
{
    bool is_busy = output->busy_until_ps > shard->now_ps;
    if (offer.awaits_credit && !is_busy)
        weft_link_stall(shard, port, output);
    else
        weft_link_end_stall(shard, port, output);
    WeftTime wake_ps = offer.awaits_credit && is_busy ? output->busy_until_ps
                                                      : MAX(offer.ready_ps, output->busy_until_ps);
    if (wake_ps < output->wake_ps) {
        output->wake_ps = wake_ps;
        weft_post_own(shard, wake_ps, WEFT_EVENT_HOST_READY, port, 0);
    }
}

void weft_host_send(WeftShard *shard, uint32_t port)
{
    WeftOutput *output = weft_output(shard, port);
    uint32_t host = shard->device - shard->fabric->switch_count;
    for (;;) {
        WeftOffer offer = shard->endpoints.offer(shard->endpoints.context, shard->partition->index,
                                                 shard->now_ps, host, output->lanes);
        if (MAX(offer.ready_ps, output->busy_until_ps) > shard->now_ps) {
            wait_to_send(shard, port, output, offer);
            return;
        }
        uint32_t lane =
            shard->endpoints.chooses_lanes ? offer.lane : lane_with_most_credit(shard, output);
        if (output->lanes[lane].credit_bytes < offer.bytes) {
            weft_link_stall(shard, port, output);
            return;
        }
        inject(shard, host, port, lane);
    }
}

void weft_host_ready(WeftShard *shard, uint32_t port)
{
    WeftOutput *output = weft_output(shard, port);
    /* An earlier wake-up may have taken this one's place. */
    if (output->wake_ps != shard->now_ps)
        return;
    output->wake_ps = WEFT_NEVER;
    weft_host_send(shard, port);
}

void weft_host_loss(WeftShard *shard, uint32_t index)
{
    shard->endpoints.lose(shard->endpoints.context, shard->partition->index, shard->now_ps,
                          weft_packet(shard, index));
    weft_pool_give_back(&shard->partition->cargo, index);
}

void weft_host_delivery(WeftShard *shard, uint32_t port, uint32_t index)
{
    WeftPacket *packet = weft_packet(shard, index);
    if (shard->has_extras && !weft_host_accepts(shard, port, packet)) {
        weft_host_loss(shard, index);
        return;
    }
    shard->counts.delivered++;
    shard->counts.delivered_hops += packet->hops - 1u;
    bool has_news = shard->endpoints.receive(shard->endpoints.context, shard->partition->index,
                                             shard->now_ps, packet);
    weft_pool_give_back(&shard->partition->cargo, index);
    if (has_news)
        weft_host_send(shard, port);
}

void weft_host_wake(WeftNetwork *network, uint32_t host, WeftTime now_ps)
{
    const WeftFabric *fabric = network->shards->fabric;
    uint32_t device = fabric->switch_count + host, port = weft_host_port(fabric, host);
    WeftShard *shard = weft_shard_of(network, device);
    if (weft_output(shard, port)->wake_ps == now_ps)
        return;
    weft_output(shard, port)->wake_ps = now_ps;
    weft_event_queue_post(&shard->partition->queue, now_ps,
                          weft_event(now_ps, WEFT_EVENT_HOST_READY, device, port, 0));
}
