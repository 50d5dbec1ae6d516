#include "network/inspection/waits.h"

#include "network/state.h"

void weft_network_count_waits(WeftNetwork *network, uint32_t class_count, WeftClassifier *classify)
{
    WeftLinkUse *uses =
        weft_array_new(weft_host_port(network->zones->fabric, 0), class_count * sizeof *uses);
    for (uint32_t i = 0; i < network->zone_count; i++) {
        WeftZone *zone = &network->zones[i];
        zone->link_uses = uses;
        zone->classify = classify;
        zone->traffic_class_count = class_count;
    }
}

const WeftLinkUse *weft_network_link_uses(const WeftNetwork *network, uint32_t port)
{
    return &network->zones->link_uses[(size_t)port * network->zones->traffic_class_count];
}

void weft_count_wait(const WeftZone *zone, uint32_t port, const WeftPacket *packet)
{
    uint32_t traffic_class = zone->classify(packet);
    if (traffic_class >= zone->traffic_class_count)
        return;
    WeftLinkUse *use = &zone->link_uses[(size_t)port * zone->traffic_class_count + traffic_class];
    use->wait_ps += (double)(zone->now_ps - packet->arrived_ps);
    use->bytes += packet->bytes;
}
