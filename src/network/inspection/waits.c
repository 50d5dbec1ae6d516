#include "network/inspection/waits.h"

#include "network/state.h"

void weft_network_count_waits(WeftNetwork *network, uint32_t class_count, WeftClassifier *classify)
{
    WeftLinkUse *uses =
        weft_array_new(weft_host_port(network->shards->fabric, 0), class_count * sizeof *uses);
    for (uint32_t i = 0; i < network->shard_count; i++) {
        WeftShard *shard = &network->shards[i];
        shard->link_uses = uses;
        shard->classify = classify;
        shard->traffic_class_count = class_count;
    }
}

const WeftLinkUse *weft_network_link_uses(const WeftNetwork *network, uint32_t port)
{
    return &network->shards->link_uses[(size_t)port * network->shards->traffic_class_count];
}

void weft_count_wait(const WeftShard *shard, uint32_t port, const WeftPacket *packet)
{
    uint32_t traffic_class = shard->classify(packet);
    if (traffic_class >= shard->traffic_class_count)
        return;
    WeftLinkUse *use = &shard->link_uses[(size_t)port * shard->traffic_class_count + traffic_class];
    use->wait_ps += (double)(shard->now_ps - packet->arrived_ps);
    use->bytes += packet->bytes;
}
