#include "network/inspection/traffic.h"

typedef struct {
    uint64_t packets, bytes;
} Arrivals;

typedef struct {
    const WeftZone *zone;
    Arrivals *at_ports;
} Reckoning;

static void discount(void *context, WeftEvent event)
{
    const Reckoning *reckoning = context;
    Arrivals *arrivals = &reckoning->at_ports[weft_event_subject(event)];
    arrivals->packets--;
    arrivals->bytes -= weft_packet(reckoning->zone, event.data)->bytes;
}

void weft_network_count_arrivals(const WeftNetwork *network)
{
    const WeftZone *zone = network->zones;
    const WeftFabric *fabric = zone->fabric;
    if (zone->path == WEFT_PATH_FULL)
        return;
    g_autofree Arrivals *at_ports = g_new0(Arrivals, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (fabric->ports[port].peer != WEFT_NONE &&
            weft_network_holds(network, fabric->ports[port].device))
            at_ports[fabric->ports[port].peer] =
                (Arrivals){ weft_port_traffic(zone, port).sent_packets,
                            weft_sent_bytes(weft_output(zone, port)) };
    for (uint32_t i = 0; i < network->zone_count; i++) {
        Reckoning reckoning = { &network->zones[i], at_ports };
        const WeftEventQueue *queue = &reckoning.zone->partition->queue;
        weft_event_queue_visit(queue, WEFT_EVENT_ARRIVAL, discount, &reckoning);
        weft_event_queue_visit(queue, WEFT_EVENT_DELIVERY, discount, &reckoning);
    }
    weft_world_sum(network->world, at_ports, fabric->port_count * sizeof *at_ports);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (!weft_network_holds(network, fabric->ports[port].device))
            continue;
        zone->traffic[port].received_packets = at_ports[port].packets;
        zone->traffic[port].received_bytes = at_ports[port].bytes;
    }
}
