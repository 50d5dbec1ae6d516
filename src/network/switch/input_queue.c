#include "network/switch/input_queue.h"

#include "base/random.h"
#include "network/switch/output_queue.h"
#include "network/switch/switch.h"

/* Inputs that fall free together ask for outputs in the order of their events' subjects. Turning
 * the subjects by a different amount at each instant favours no input. */
static uint32_t turn_port(const WeftShard *shard, uint32_t port, WeftTime time_ps, bool backwards)
{
    uint32_t first = shard->fabric->first_port[shard->device];
    uint32_t radix = weft_radix(shard->fabric, shard->device);
    uint32_t turn = weft_random_below(weft_random_vary((uint32_t)time_ps, shard->device), radix);
    uint32_t local = port - first + (backwards ? radix - turn : turn);
    return first + (local < radix ? local : local - radix);
}

static void wake_at(WeftShard *shard, uint32_t in_port, WeftTime time_ps)
{
    weft_post_own(shard, time_ps, WEFT_EVENT_INPUT_FREE, turn_port(shard, in_port, time_ps, false),
                  0);
}

static void wake_when_free(WeftShard *shard, uint32_t in_port)
{
    WeftInput *input = &shard->inputs[in_port];
    if (input->is_wake_posted)
        return;
    input->is_wake_posted = true;
    wake_at(shard, in_port, input->busy_until_ps);
}

/* An input with two readers is busy until the first of them is done. A host's lanes have one each.
 */
static void occupy_reader(WeftShard *shard, uint32_t in_port, uint32_t lane, WeftTime free_ps)
{
    WeftInput *input = &shard->inputs[in_port];
    weft_input_lane(shard, in_port, lane)->read_until_ps = free_ps;
    wake_at(shard, in_port, free_ps);
    if (weft_output(shard, in_port)->flags & WEFT_PORT_TO_HOST)
        return;
    input->busy_until_ps = MAX(input->busy_until_ps, MIN(input->all_read_ps, free_ps));
    input->all_read_ps = MAX(input->all_read_ps, free_ps);
}

void weft_input_release(WeftShard *shard, uint32_t in_port, uint32_t lane, WeftTime free_ps)
{
    shard->inputs[in_port].last_lane = (uint8_t)lane;
    weft_input_lane(shard, in_port, lane)->head = WEFT_NO_ITEM;
    if (shard->parameters.inputs_feed_two) {
        occupy_reader(shard, in_port, lane, free_ps);
        return;
    }
    shard->inputs[in_port].busy_until_ps = free_ps;
    for (uint32_t other = 0; other < shard->parameters.lane_count; other++) {
        const WeftInputLane *queue = weft_input_lane(shard, in_port, other);
        if (queue->head || queue->behind_head.first)
            wake_when_free(shard, in_port);
    }
}

void weft_input_release_at_once(WeftShard *shard, uint32_t in_port, uint32_t lane)
{
    WeftTime busy_until_ps =
        shard->parameters.inputs_feed_two ? 0 : shard->inputs[in_port].busy_until_ps;
    weft_input_release(shard, in_port, lane, MAX(shard->now_ps, busy_until_ps));
}

static void advance_lane(WeftShard *shard, WeftInputLane *queue)
{
    if (queue->head) {
        if (queue->output != WEFT_NONE)
            weft_switch_serve(shard, queue->output);
    } else if (queue->behind_head.first && queue->read_until_ps <= shard->now_ps) {
        queue->head = queue->behind_head.first;
        queue->output = WEFT_NONE;
        queue->behind_head.first = weft_packet(shard, queue->head)->next;
        queue->behind_bytes -= weft_packet(shard, queue->head)->bytes;
        weft_switch_forward(shard, queue->head);
    }
}

void weft_input_enqueue(WeftShard *shard, uint32_t index)
{
    const WeftPacket *packet = weft_packet(shard, index);
    uint32_t in_port = packet->in_port;
    WeftInputLane *queue = weft_input_lane(shard, in_port, packet->in_lane);
    queue->behind_bytes += packet->bytes;
    weft_packet_list_append(shard, &queue->behind_head, index);
    if (!weft_input_is_free(shard, in_port))
        wake_when_free(shard, in_port);
    else if (!queue->head && !shard->inputs[in_port].is_wake_posted)
        advance_lane(shard, queue);
}

void weft_input_free(WeftShard *shard, uint32_t subject)
{
    uint32_t in_port = turn_port(shard, subject, shard->now_ps, true);
    WeftInput *input = &shard->inputs[in_port];
    uint32_t lane_count = shard->parameters.lane_count, last_lane = input->last_lane;
    input->is_wake_posted = false;
    /* An output may have taken another lane's head at this very instant. */
    if (!weft_input_is_free(shard, in_port))
        wake_when_free(shard, in_port);
    for (uint32_t turn = 1; turn <= lane_count; turn++)
        advance_lane(shard, weft_input_lane(shard, in_port, (last_lane + turn) % lane_count));
}
