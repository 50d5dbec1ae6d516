#include "network/switch/deposit.h"

#include "network/links/link.h"
#include "network/selection/selection.h"

#include <string.h>

uint32_t weft_select_along_line(WeftShard *shard, WeftPacket *packet)
{
    shard->hops[0] = weft_line_hop(packet);
    return weft_select_least_loaded(shard, packet, 1);
}

/* So that the copy's head does not outrun the packet's tail. */
static WeftTime wait_for_tail_ps(const WeftShard *shard, const WeftPacket *copy)
{
    if (!shard->waits_for_tails)
        return 0;
    const WeftOutput *in = weft_output(shard, copy->in_port);
    const WeftOutput *out = weft_output(shard, shard->sockets[copy->destination].port);
    return MAX(0, weft_serialisation_ps(in->byte_time, weft_wire_bytes(shard, in, copy)) -
                      weft_serialisation_ps(out->byte_time, weft_wire_bytes(shard, out, copy)));
}

void weft_deposit_copy(WeftShard *shard, uint32_t index)
{
    if (weft_packet(shard, index)->hops == 0)
        return;
    WeftPool *pool = &shard->partition->cargo;
    uint32_t copy_index = weft_pool_take(pool);
    WeftPacket *copy =
        memcpy(weft_packet(shard, copy_index), weft_packet(shard, index), pool->item_bytes);
    copy->destination = shard->device;
    shard->counts.copied++;
    weft_post_own(shard, shard->now_ps + wait_for_tail_ps(shard, copy), WEFT_EVENT_DEPOSIT,
                  copy->in_port, copy_index);
}

/* A copy has a path of its own to the host's link, so it passes no queue and holds no buffer. */
void weft_deposit_deliver(WeftShard *shard, uint32_t index)
{
    WeftPacket *copy = weft_packet(shard, index);
    uint32_t port = shard->sockets[copy->destination].port;
    WeftOutput *output = weft_output(shard, port);
    shard->counts.switch_traversals++;
    copy->hops++;
    weft_link_send_after(shard, port, output, index, 0,
                         MAX(0, output->busy_until_ps - shard->now_ps));
}
