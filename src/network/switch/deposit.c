#include "network/switch/deposit.h"

#include "network/links/link.h"

#include <string.h>

unsigned weft_start_deposits(WeftZone *zone)
{
    return zone->parameters.has_lines ? WEFT_NEEDS_ADMISSION : 0;
}

uint32_t weft_select_along_line(WeftZone *zone, WeftPacket *packet)
{
    zone->hops[0] = weft_line_hop(packet);
    return zone->selector.choose(zone, packet, 1);
}

/* So that the copy's head does not outrun the packet's tail. */
static WeftTime wait_for_tail_ps(const WeftZone *zone, const WeftPacket *copy)
{
    if (!zone->waits_for_tails)
        return 0;
    const WeftOutput *in = weft_output(zone, copy->in_port);
    const WeftOutput *out = weft_output(zone, zone->sockets[copy->destination].port);
    return MAX(0, weft_serialisation_ps(in->byte_time, weft_wire_bytes(zone, in, copy)) -
                      weft_serialisation_ps(out->byte_time, weft_wire_bytes(zone, out, copy)));
}

void weft_deposit_copy(WeftZone *zone, uint32_t index)
{
    if (weft_packet(zone, index)->hops == 0)
        return;
    WeftPool *pool = &zone->partition->cargo;
    uint32_t copy_index = weft_pool_take(pool);
    WeftPacket *copy =
        memcpy(weft_packet(zone, copy_index), weft_packet(zone, index), pool->item_bytes);
    copy->destination = zone->device;
    zone->counts.copied++;
    weft_post_own(zone, zone->now_ps + wait_for_tail_ps(zone, copy), WEFT_EVENT_DEPOSIT,
                  copy->in_port, copy_index);
}

/* A copy has a path of its own to the host's link, so it passes no queue and holds no buffer. */
void weft_deposit_deliver(WeftZone *zone, uint32_t index)
{
    WeftPacket *copy = weft_packet(zone, index);
    uint32_t port = zone->sockets[copy->destination].port;
    WeftOutput *output = weft_output(zone, port);
    zone->counts.switch_traversals++;
    copy->hops++;
    weft_link_send(zone, port, output, index, 0, MAX(0, output->busy_until_ps - zone->now_ps));
}
