#include "network/switch/switch_ends.h"

#include "network/switch/admission.h"

#include <string.h>

void weft_switch_consume(WeftZone *zone, uint32_t index)
{
    const WeftPacket *packet = weft_packet(zone, index);
    zone->counts.delivered++;
    zone->counts.delivered_hops += packet->hops;
    weft_free_buffer_at(zone, packet, zone->now_ps);
    weft_pool_give_back(&zone->partition->cargo, index);
}

uint32_t weft_switch_make(WeftZone *zone)
{
    uint32_t index = weft_pool_take(&zone->partition->cargo);
    WeftPacket *packet = memset(weft_packet(zone, index), 0, zone->partition->cargo.item_bytes);
    packet->in_port = zone->fabric->first_port[zone->device];
    packet->arrived_ps = weft_packet_extra(packet)->sent_ps = zone->now_ps;
    weft_packet_extra(packet)->buffer_share = WEFT_NONE;
    zone->counts.created++;
    return index;
}

uint32_t weft_switch_copy(WeftZone *zone, uint32_t index)
{
    WeftPool *pool = &zone->partition->cargo;
    uint32_t share = weft_packet_extra(weft_packet(zone, index))->buffer_share;
    if (!share) {
        share = weft_pool_take(pool);
        *weft_buffer_share(zone, share) = (WeftBufferShare){ .copies = 1 };
        weft_packet_extra(weft_packet(zone, index))->buffer_share = share;
    }
    if (share != WEFT_NONE)
        weft_buffer_share(zone, share)->copies++;
    uint32_t copy = weft_pool_take(pool);
    memcpy(weft_packet(zone, copy), weft_packet(zone, index), pool->item_bytes);
    zone->counts.copied++;
    return copy;
}
