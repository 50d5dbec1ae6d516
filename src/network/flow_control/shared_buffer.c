#include "network/flow_control/shared_buffer.h"

#include "network/flow_control/flow_control.h"
#include "network/flow_control/pause.h"

/* Of a queue that holds so much already. The reserves may overdraw the pool. */
static uint64_t limit_bytes(const WeftZone *zone, uint32_t held_bytes, uint32_t fixed_bytes)
{
    const WeftSharing *sharing = &zone->parameters.sharing;
    int64_t free_bytes =
        MAX((int64_t)sharing->pool_bytes[zone->device] - zone->pool_used_bytes[zone->device], 0);
    int64_t most_bytes = MIN(held_bytes + free_bytes, WEFT_LONGEST_QUEUE_BYTES);
    if (fixed_bytes)
        return (uint64_t)MIN(fixed_bytes, MAX(most_bytes, sharing->reserve_bytes));
    most_bytes = MIN(most_bytes, (int64_t)(sharing->alpha * (double)free_bytes));
    return (uint64_t)MAX(most_bytes, sharing->reserve_bytes);
}

static bool take_from_pool(WeftZone *zone, WeftPacket *packet, uint32_t held_bytes,
                           uint32_t fixed_bytes)
{
    if (held_bytes + packet->bytes > limit_bytes(zone, held_bytes, fixed_bytes))
        return false;
    zone->pool_used_bytes[zone->device] += packet->bytes;
    packet->is_held = true;
    return true;
}

bool weft_hold_lossless(WeftZone *zone, WeftPacket *packet)
{
    WeftSharedLane *lane = weft_shared_lane(zone, packet->in_port, packet->in_lane);
    if (lane->headroom_bytes == 0 &&
        take_from_pool(zone, packet, lane->pool_bytes, zone->parameters.sharing.pause_bytes)) {
        lane->pool_bytes += packet->bytes;
        return true;
    }
    packet->is_held = lane->headroom_bytes + packet->bytes <= lane->most_headroom_bytes;
    if (packet->is_held)
        lane->headroom_bytes += packet->bytes;
    else
        zone->shared_ports[packet->in_port].counts.drops++;
    /* Only a departure ends a pause, so an empty queue must not begin one. */
    if (!lane->is_pausing && (lane->pool_bytes > 0 || packet->is_held)) {
        lane->is_pausing = true;
        weft_send_pause_frame(zone, packet->in_port, packet->in_lane, WEFT_EVENT_PAUSE);
    }
    return packet->is_held;
}

static void trim(const WeftZone *zone, WeftOutput *output, WeftPacket *packet)
{
    output->lanes[packet->out_lane].queued_bytes -= packet->bytes;
    packet->bytes = MIN(packet->bytes, zone->parameters.sharing.trimmed_bytes);
    packet->is_trimmed = true;
    packet->out_lane = weft_control_lane(zone, packet->out_lane);
    output->lanes[packet->out_lane].queued_bytes += packet->bytes;
}

static bool join_queue(WeftZone *zone, const WeftOutput *output, WeftPacket *packet,
                       uint32_t fixed_bytes)
{
    uint32_t ahead_bytes = output->lanes[packet->out_lane].queued_bytes - packet->bytes;
    return take_from_pool(zone, packet, ahead_bytes, fixed_bytes);
}

bool weft_hold_lossy(WeftZone *zone, uint32_t port, WeftPacket *packet)
{
    WeftOutput *output = weft_output(zone, port);
    WeftSharedPort *shared = &zone->shared_ports[port];
    bool is_control = weft_is_control_lane(zone, packet->out_lane);
    if (join_queue(zone, output, packet, is_control ? 0 : shared->lane_bytes))
        return true;
    if (!is_control && zone->parameters.sharing.trimmed_bytes) {
        trim(zone, output, packet);
        shared->counts.trims++;
        if (join_queue(zone, output, packet, 0))
            return true;
    }
    shared->counts.drops++;
    return false;
}

/* Headroom is given back first, and all of it before the sender resumes. */
static void release_lossless(WeftZone *zone, uint32_t in_port, uint32_t in_lane, uint32_t bytes)
{
    const WeftSharing *sharing = &zone->parameters.sharing;
    WeftSharedLane *lane = weft_shared_lane(zone, in_port, in_lane);
    uint32_t from_headroom_bytes = MIN(bytes, lane->headroom_bytes);
    lane->headroom_bytes -= from_headroom_bytes;
    lane->pool_bytes -= bytes - from_headroom_bytes;
    zone->pool_used_bytes[zone->device] -= bytes - from_headroom_bytes;
    if (!lane->is_pausing || lane->headroom_bytes > 0)
        return;
    if (lane->pool_bytes == 0 || lane->pool_bytes + sharing->resume_bytes <=
                                     limit_bytes(zone, lane->pool_bytes, sharing->pause_bytes)) {
        lane->is_pausing = false;
        weft_send_pause_frame(zone, in_port, in_lane, WEFT_EVENT_RESUME);
    }
}

void weft_release_shared(WeftZone *zone, uint32_t in_port, uint32_t in_lane, uint32_t bytes)
{
    if (weft_is_lossless_lane(zone, in_lane))
        release_lossless(zone, in_port, in_lane, bytes);
    else
        zone->pool_used_bytes[zone->device] -= bytes;
}

static void release_dropped(WeftZone *zone, const WeftFlowControl *flow G_GNUC_UNUSED,
                            const WeftPacket *packet)
{
    if (packet->is_held)
        weft_release_shared(zone, packet->in_port, packet->in_lane, packet->bytes);
}

unsigned weft_start_shared_buffers(WeftZone *zone)
{
    const WeftNetworkParameters *parameters = &zone->parameters;
    const WeftFabric *fabric = zone->fabric;
    if (!parameters->sharing.pool_bytes)
        return 0;
    for (uint32_t lane = 0; lane < parameters->lane_count; lane++) {
        weft_flow_control(zone, 0, lane)->credit_bytes = WEFT_UNPAUSED_CREDIT_BYTES;
        weft_flow_control(zone, 0, lane)->release = release_dropped;
    }
    zone->pool_used_bytes = g_new0(int64_t, fabric->switch_count);
    zone->shared_ports = weft_array_new(fabric->port_count, sizeof *zone->shared_ports);
    if (parameters->sharing.pauses)
        zone->shared_lanes =
            g_new0(WeftSharedLane, (size_t)fabric->port_count * parameters->lane_count);
    return WEFT_NEEDS_SHARED_PATH | WEFT_COUPLES_PORTS;
}

void weft_init_shared_port(const WeftZone *zone, uint32_t port)
{
    const WeftSharing *sharing = &zone->parameters.sharing;
    double bits_per_s = zone->parameters.bits_per_s[port];
    bool marks = sharing->marking.probability > 0;
    uint32_t queue_bytes = weft_threshold_bytes(sharing->queue, bits_per_s);
    zone->shared_ports[port] = (WeftSharedPort){
        .mark_least_bytes =
            marks ? weft_threshold_bytes(sharing->marking.least, bits_per_s) : UINT32_MAX,
        .mark_most_bytes = weft_threshold_bytes(sharing->marking.most, bits_per_s),
        .lane_bytes = queue_bytes ? MAX(queue_bytes, sharing->frame_bytes) : 0,
    };
    for (uint32_t lane = 0; sharing->pauses && lane < zone->parameters.lane_count; lane++)
        weft_shared_lane(zone, port, lane)->most_headroom_bytes =
            weft_headroom_bytes(&zone->parameters, port);
}
