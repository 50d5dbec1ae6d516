#include "network/switch/switch_ends.h"

#include "network/switch/admission.h"

#include <string.h>

void weft_switch_consume(WeftShard *shard, uint32_t index)
{
    const WeftPacket *packet = weft_packet(shard, index);
    shard->counts.delivered++;
    shard->counts.delivered_hops += packet->hops;
    weft_free_buffer_now(shard, packet);
    weft_pool_give_back(&shard->partition->cargo, index);
}

uint32_t weft_switch_make(WeftShard *shard)
{
    uint32_t index = weft_pool_take(&shard->partition->cargo);
    WeftPacket *packet = memset(weft_packet(shard, index), 0, shard->partition->cargo.item_bytes);
    packet->in_port = shard->fabric->first_port[shard->device];
    packet->arrived_ps = weft_packet_extra(packet)->sent_ps = shard->now_ps;
    weft_packet_extra(packet)->buffer_share = WEFT_NONE;
    shard->counts.created++;
    return index;
}

uint32_t weft_switch_copy(WeftShard *shard, uint32_t index)
{
    WeftPool *pool = &shard->partition->cargo;
    uint32_t share = weft_packet_extra(weft_packet(shard, index))->buffer_share;
    if (!share) {
        share = weft_pool_take(pool);
        *weft_buffer_share(shard, share) = (WeftBufferShare){ .copies = 1 };
        weft_packet_extra(weft_packet(shard, index))->buffer_share = share;
    }
    if (share != WEFT_NONE)
        weft_buffer_share(shard, share)->copies++;
    uint32_t copy = weft_pool_take(pool);
    memcpy(weft_packet(shard, copy), weft_packet(shard, index), pool->item_bytes);
    shard->counts.copied++;
    return copy;
}
