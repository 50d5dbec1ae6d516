#include "network/links/link_down.h"

#include "network/selection/selection.h"
#include "network/switch/admission.h"
#include "network/switch/switch.h"

bool weft_link_cut_packet(const WeftShard *shard, uint32_t in_port, const WeftPacket *packet)
{
    const WeftOutput *back = weft_output(shard, in_port);
    WeftTime across_ps = shard->now_ps - shard->parameters.host_delay_ps;
    if (weft_is_switch(shard->fabric, shard->device)) {
        across_ps = shard->now_ps - weft_own_class(shard, back)->delay_ps;
        if (shard->parameters.forwarding == WEFT_FORWARDING_CUT_THROUGH)
            across_ps += weft_serialisation_ps(back->byte_time, packet->bytes);
    }
    return across_ps > shard->parameters.down_ps[in_port];
}

static void post(WeftNetwork *network, WeftTime time_ps, WeftEventKind kind, uint32_t device,
                 uint32_t port)
{
    const WeftShard *shard = weft_shard_of(network, device);
    if (shard)
        weft_event_queue_post(&shard->partition->queue, time_ps,
                              weft_event(time_ps, kind, device, port, 0));
}

void weft_post_link_downs(WeftNetwork *network)
{
    const WeftFabric *fabric = network->shards->fabric;
    const WeftTime *down_ps = network->shards->parameters.down_ps;
    for (uint32_t port = 0; down_ps && port < fabric->port_count; port++)
        if (down_ps[port] != WEFT_NEVER && fabric->ports[port].peer != WEFT_NONE)
            post(network, down_ps[port], WEFT_EVENT_LINK_DOWN, fabric->ports[port].device, port);
}

void weft_link_goes_down(WeftShard *shard, uint32_t port)
{
    if (weft_is_switch(shard->fabric, shard->device)) {
        weft_switch_empty_output(shard, port);
        weft_switch_reconsider(shard);
    }
    if (shard->policy.link_down)
        shard->policy.link_down(shard->policy.context, shard, port);
}

void weft_network_reroute(WeftNetwork *network, const WeftRouting *routing, const uint32_t *planes,
                          WeftTime now_ps)
{
    const WeftFabric *fabric = network->shards->fabric;
    for (uint32_t i = 0; i < network->shard_count; i++) {
        network->shards[i].parameters.routing = routing;
        network->shards[i].planes = planes;
        network->shards[i].rerouted_ps = now_ps;
    }
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        if (network->shards->undecided[at].count > 0)
            post(network, now_ps, WEFT_EVENT_REROUTED, at, fabric->first_port[at]);
}

bool weft_new_routes_serve(const WeftShard *shard, const WeftPacket *packet)
{
    const WeftRouting *routing = shard->parameters.routing;
    if (shard->planes[shard->device] != shard->planes[packet->destination_switch])
        return false;
    if (!routing->is_stranded || shard->device == packet->destination_switch)
        return true;
    WeftRouteQuery query = weft_route_query(shard, packet);
    return !routing->is_stranded(routing, &query);
}

bool weft_follow_new_routes(WeftShard *shard, uint32_t index)
{
    const WeftPacket *packet = weft_packet(shard, index);
    /* Management, on lanes without credit, finds its own way. */
    if (shard->parameters.creditless_lanes >> packet->in_lane & 1)
        return true;
    if (weft_packet_extra(packet)->sent_ps < shard->rerouted_ps)
        weft_packet_extra(packet)->waypoint = 0;
    if (weft_new_routes_serve(shard, packet))
        return true;
    weft_drop_admitted(shard, index, WEFT_DROP_LINK_DOWN);
    return false;
}
