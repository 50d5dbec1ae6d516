#include "network/links/node_link.h"

#include "network/links/host_port.h"

#include <math.h>
#include <string.h>

enum {
    /* Later messages stay with the workload, as its backlog. */
    MOST_QUEUED_MESSAGES = 32,
    /* The subject of a wake-up. That of a message's head is its source's port, and that of its tail
     * its destination's. */
    NO_HOST_PORT = 0,
};

typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) WeftTime sends_until_ps;
    WeftTime receives_until_ps;
    WeftTime last_start_ps; /* of the messages queued */
    WeftTime wake_ps;
    uint32_t queued; /* since all had last started */
} NodePort;

typedef struct WeftNodeLinks {
    WeftParcelReceiver *receive;
    void *context;
    NodePort ports[]; /* of each endpoint; a host's first keeps its wake_ps */
} WeftNodeLinks;

typedef struct {
    WeftTime length_ps;
    uint32_t destination; /* endpoint */
    bool has_begun;       /* to arrive */
    char parcel[WEFT_PARCEL_BYTES];
} Cargo;

void weft_node_links_open(WeftNetwork *network, WeftParcelReceiver *receive, void *context)
{
    size_t count =
        (size_t)network->zones->fabric->host_count * network->zones->parameters.slot_count;
    WeftNodeLinks *links = weft_array_new(1, sizeof *links + count * sizeof(NodePort));
    links->receive = receive;
    links->context = context;
    for (uint32_t i = 0; i < network->zone_count; i++)
        network->zones[i].node_links = links;
}

static WeftTime after(WeftTime start_ps, WeftTime length_ps)
{
    return MIN(start_ps + length_ps, WEFT_END_OF_TIME);
}

/* A host's GPUs have instants of their own, or their events would have no order. */
static WeftTime own_instant(const WeftZone *zone, uint32_t endpoint, WeftTime earliest_ps)
{
    WeftTime count = zone->parameters.slot_count;
    return earliest_ps + (weft_endpoint_slot(endpoint) + count - earliest_ps % count) % count;
}

static NodePort *port_of(const WeftZone *zone, uint32_t endpoint)
{
    return &zone->node_links->ports[weft_endpoint_index(endpoint, zone->parameters.slot_count)];
}

static WeftZone *zone_of(const WeftNetwork *network, uint32_t host)
{
    return weft_zone_of(network, network->zones->fabric->switch_count + host);
}

WeftTime weft_node_link_now_ps(const WeftNetwork *network, uint32_t host)
{
    return zone_of(network, host)->now_ps;
}

void weft_node_link_wake(WeftNetwork *network, uint32_t host, WeftTime time_ps)
{
    WeftZone *zone = zone_of(network, host);
    NodePort *port = port_of(zone, host);
    if (port->wake_ps > zone->now_ps && port->wake_ps <= time_ps)
        return;
    port->wake_ps = time_ps;
    weft_post_own(zone, time_ps, WEFT_EVENT_NODE_LINK, NO_HOST_PORT, 0);
}

bool weft_node_link_send(WeftNetwork *network, const WeftConsignment *consignment)
{
    uint32_t host = weft_endpoint_host(consignment->source);
    WeftZone *zone = zone_of(network, host);
    const WeftFabric *fabric = zone->fabric;
    const WeftNetworkParameters *parameters = &zone->parameters;
    NodePort *port = port_of(zone, consignment->source);
    /* The host's delay is a pipeline, so room must fall free that much earlier. */
    WeftTime room_ps = port->last_start_ps - parameters->node_end_ps;
    if (room_ps <= zone->now_ps)
        port->queued = 0;
    WeftTime ready_ps =
        MAX(consignment->created_ps, port->queued < MOST_QUEUED_MESSAGES ? 0 : room_ps);
    if (ready_ps > zone->now_ps) {
        weft_node_link_wake(network, host, ready_ps);
        return false;
    }
    uint32_t index = weft_pool_take(&zone->partition->cargo);
    Cargo *cargo = (Cargo *)weft_packet(zone, index);
    /* No two messages may start or end at one instant, or their events would have no order. */
    double length_ps = weft_sending_ps((double)consignment->bytes, parameters->node_bits_per_s);
    cargo->length_ps = llround(fmin(fmax(length_ps, 1), (double)WEFT_END_OF_TIME));
    cargo->destination = consignment->destination;
    cargo->has_begun = false;
    memcpy(cargo->parcel, consignment->parcel, consignment->parcel_bytes);

    port->queued++;
    port->last_start_ps = own_instant(zone, consignment->source,
                                      MAX(MAX(zone->now_ps, port->sends_until_ps),
                                          consignment->created_ps + parameters->node_end_ps));
    port->sends_until_ps = after(port->last_start_ps, cargo->length_ps);
    WeftTime head_ps = port->last_start_ps + parameters->node_delay_ps;
    weft_partition_send_cargo(
        zone->partition, head_ps,
        weft_event(head_ps, WEFT_EVENT_NODE_LINK,
                   fabric->switch_count + weft_endpoint_host(consignment->destination),
                   weft_host_port(fabric, host), index));
    return true;
}

static void receive_head(WeftZone *zone, uint32_t host, uint32_t index)
{
    Cargo *cargo = (Cargo *)weft_packet(zone, index);
    NodePort *port = port_of(zone, cargo->destination);
    cargo->has_begun = true;
    port->receives_until_ps =
        own_instant(zone, cargo->destination,
                    after(MAX(zone->now_ps, port->receives_until_ps), cargo->length_ps));
    weft_post_own(zone, port->receives_until_ps + zone->parameters.node_end_ps,
                  WEFT_EVENT_NODE_LINK, weft_host_port(zone->fabric, host), index);
}

static bool receive_tail(WeftZone *zone, uint32_t index)
{
    Cargo cargo = *(const Cargo *)weft_packet(zone, index);
    weft_pool_give_back(&zone->partition->cargo, index);
    return zone->node_links->receive(zone->node_links->context, zone->partition->index,
                                     zone->now_ps, cargo.parcel);
}

void weft_node_link_handle(WeftZone *zone, WeftEvent event)
{
    uint32_t host = zone->device - zone->fabric->switch_count;
    uint32_t port = weft_host_port(zone->fabric, host), subject = weft_event_subject(event);
    if (subject != NO_HOST_PORT && !((const Cargo *)weft_packet(zone, event.data))->has_begun)
        receive_head(zone, host, event.data);
    else if (subject == NO_HOST_PORT || receive_tail(zone, event.data))
        weft_host_send(zone, port);
}
