#include "network/flow_control/pause.h"

#include "network/flow_control/shared_buffer.h"
#include "network/links/link_down.h"

/* It follows the frame that is being sent, ahead of all that waits. One frame speaks for every
 * priority, so news for a port whose last frame has yet to start goes in that. A failed link still
 * carries the news, as it does credit, so that nothing waits for it for ever. */
void weft_send_pause_frame(WeftZone *zone, uint32_t port, uint32_t lane, WeftEventKind kind)
{
    WeftOutput *back = weft_output(zone, port);
    WeftTime *start_ps = &zone->shared_ports[port].pause_frame_ps;
    WeftTime sending_ps = weft_serialisation_ps(back->byte_time, WEFT_SHORTEST_FRAME_BYTES);
    bool is_new = *start_ps < zone->now_ps;
    if (is_new) {
        *start_ps = MAX(back->busy_until_ps, zone->now_ps);
        back->busy_until_ps = *start_ps + sending_ps;
        back->sent += weft_link_is_down(zone, port) ? 0 : WEFT_SHORTEST_FRAME_BYTES;
    }
    if (zone->policy.pausing && !weft_link_is_down(zone, port))
        zone->policy.pausing(
            zone->policy.context, zone,
            (WeftPauseFrame){ *start_ps, port, lane, kind == WEFT_EVENT_RESUME, is_new });
    WeftTime due_ps =
        *start_ps + sending_ps + weft_link_delay_ps(back) + zone->parameters.kinds[0].delay_ps;
    weft_partition_send(zone->partition, due_ps,
                        weft_event(due_ps, kind, back->peer_device, back->peer, lane));
}

/* One frame may bring a lane both kinds of news, in either order. They are counted, and pauses are
 * handled first, so that the lane ends as it began and sends nothing between them. */
bool weft_receive_pause(WeftZone *zone, uint32_t port, uint32_t lane)
{
    WeftSharedPort *shared = &zone->shared_ports[port];
    if (weft_shared_lane(zone, port, lane)->pause_count++ > 0)
        return false;
    weft_output(zone, port)->lanes[lane].credit_bytes = 0;
    shared->counts.pauses++;
    if (shared->paused_lanes++ == 0)
        shared->counts.paused_ps -= zone->now_ps;
    return true;
}

bool weft_receive_resume(WeftZone *zone, uint32_t port, uint32_t lane)
{
    WeftSharedPort *shared = &zone->shared_ports[port];
    if (--weft_shared_lane(zone, port, lane)->pause_count > 0)
        return false;
    weft_output(zone, port)->lanes[lane].credit_bytes = WEFT_UNPAUSED_CREDIT_BYTES;
    if (--shared->paused_lanes == 0)
        shared->counts.paused_ps += zone->now_ps;
    return true;
}
