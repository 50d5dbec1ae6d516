#include "network/switch/input_queue.h"

#include "base/random.h"
#include "network/switch/output_queue.h"
#include "network/switch/switch.h"

unsigned weft_start_input_queues(WeftZone *zone)
{
    if (zone->parameters.queueing != WEFT_QUEUEING_FIFO)
        return 0;
    size_t count = zone->fabric->port_count;
    zone->inputs = weft_array_new(count, sizeof(WeftInput));
    zone->input_lanes = weft_array_new(count, zone->parameters.lane_count * sizeof(WeftInputLane));
    return WEFT_NEEDS_FULL_PATH;
}

/* Inputs that fall free together ask for outputs in the order of their events' subjects. Turning
 * the subjects by a different amount at each instant favours no input. */
static uint32_t turn_port(const WeftZone *zone, uint32_t port, WeftTime time_ps, bool backwards)
{
    uint32_t first = zone->fabric->first_port[zone->device];
    uint32_t radix = weft_radix(zone->fabric, zone->device);
    uint32_t turn = weft_random_below(weft_random_vary((uint32_t)time_ps, zone->device), radix);
    uint32_t local = port - first + (backwards ? radix - turn : turn);
    return first + (local < radix ? local : local - radix);
}

static void wake_at(WeftZone *zone, uint32_t in_port, WeftTime time_ps)
{
    weft_post_own(zone, time_ps, WEFT_EVENT_INPUT_FREE, turn_port(zone, in_port, time_ps, false),
                  0);
}

static void wake_when_free(WeftZone *zone, uint32_t in_port)
{
    WeftInput *input = &zone->inputs[in_port];
    if (input->is_wake_posted)
        return;
    input->is_wake_posted = true;
    wake_at(zone, in_port, input->busy_until_ps);
}

/* An input with two readers is busy until the first of them is done. A host's lanes have one each.
 */
static void occupy_reader(WeftZone *zone, uint32_t in_port, uint32_t lane, WeftTime free_ps)
{
    WeftInput *input = &zone->inputs[in_port];
    weft_input_lane(zone, in_port, lane)->read_until_ps = free_ps;
    wake_at(zone, in_port, free_ps);
    if (weft_output(zone, in_port)->flags & WEFT_PORT_TO_HOST)
        return;
    input->busy_until_ps = MAX(input->busy_until_ps, MIN(input->all_read_ps, free_ps));
    input->all_read_ps = MAX(input->all_read_ps, free_ps);
}

void weft_input_release(WeftZone *zone, uint32_t in_port, uint32_t lane, WeftTime free_ps)
{
    zone->inputs[in_port].last_lane = (uint8_t)lane;
    weft_input_lane(zone, in_port, lane)->head = WEFT_NO_ITEM;
    if (zone->parameters.inputs_feed_two) {
        occupy_reader(zone, in_port, lane, free_ps);
        return;
    }
    zone->inputs[in_port].busy_until_ps = free_ps;
    for (uint32_t other = 0; other < zone->parameters.lane_count; other++) {
        const WeftInputLane *queue = weft_input_lane(zone, in_port, other);
        if (queue->head || queue->behind_head.first)
            wake_when_free(zone, in_port);
    }
}

void weft_input_release_at_once(WeftZone *zone, uint32_t in_port, uint32_t lane)
{
    WeftTime busy_until_ps =
        zone->parameters.inputs_feed_two ? 0 : zone->inputs[in_port].busy_until_ps;
    weft_input_release(zone, in_port, lane, MAX(zone->now_ps, busy_until_ps));
}

static void advance_lane(WeftZone *zone, WeftInputLane *queue)
{
    if (queue->head) {
        if (queue->output != WEFT_NONE)
            weft_switch_serve(zone, queue->output);
    } else if (queue->behind_head.first && queue->read_until_ps <= zone->now_ps) {
        queue->head = queue->behind_head.first;
        queue->output = WEFT_NONE;
        queue->behind_head.first = weft_packet(zone, queue->head)->next;
        queue->behind_bytes -= weft_packet(zone, queue->head)->bytes;
        weft_switch_forward(zone, queue->head);
    }
}

void weft_input_enqueue(WeftZone *zone, uint32_t index)
{
    const WeftPacket *packet = weft_packet(zone, index);
    uint32_t in_port = packet->in_port;
    WeftInputLane *queue = weft_input_lane(zone, in_port, packet->in_lane);
    queue->behind_bytes += packet->bytes;
    weft_packet_list_append(zone, &queue->behind_head, index);
    if (!weft_input_is_free(zone, in_port))
        wake_when_free(zone, in_port);
    else if (!queue->head && !zone->inputs[in_port].is_wake_posted)
        advance_lane(zone, queue);
}

void weft_input_free(WeftZone *zone, uint32_t subject)
{
    uint32_t in_port = turn_port(zone, subject, zone->now_ps, true);
    WeftInput *input = &zone->inputs[in_port];
    uint32_t lane_count = zone->parameters.lane_count, last_lane = input->last_lane;
    input->is_wake_posted = false;
    /* An output may have taken another lane's head at this very instant. */
    if (!weft_input_is_free(zone, in_port))
        wake_when_free(zone, in_port);
    for (uint32_t turn = 1; turn <= lane_count; turn++)
        advance_lane(zone, weft_input_lane(zone, in_port, (last_lane + turn) % lane_count));
}
