/* The accounts of a buffer that a switch's ports share: see network/sharing.h. A packet is held
 * from when it must wait until it starts to leave, so one that goes straight through costs nothing.
 * Each function acts at zone->device. */
#pragma once

#include "network/state.h"

/* A sender's credit unless it is paused. It is never spent. */
#define WEFT_UNPAUSED_CREDIT_BYTES (UINT32_C(1) << 31)

struct WeftSharedPort {
    uint32_t mark_least_bytes, mark_most_bytes;
    uint32_t lane_bytes;     /* the fixed limit of each data lane, or 0 */
    uint32_t paused_lanes;   /* while there are any, counts.paused_ps lacks the time since 0 */
    WeftTime pause_frame_ps; /* when the latest that it sent began, or will */
    WeftQueueCounts counts;
};

G_STATIC_ASSERT(sizeof(WeftSharedPort) == WEFT_CACHE_LINE_BYTES);

/* Under PFC. */
struct WeftSharedLane {
    uint32_t pool_bytes, headroom_bytes; /* that came in by it */
    uint32_t most_headroom_bytes;
    bool is_pausing;     /* its sender */
    uint8_t pause_count; /* in force on it as a sender */
};

WeftFeature weft_start_shared_buffers;
void weft_init_shared_port(const WeftZone *zone, uint32_t port);

/* As to `path`, see network/switch/departure.h. */
static inline G_ALWAYS_INLINE bool weft_shares_buffer(const WeftZone *zone, WeftSwitchPath path)
{
    return path == WEFT_PATH_SHARED || (path == WEFT_PATH_FULL && zone->shared_ports);
}

static inline WeftSharedLane *weft_shared_lane(const WeftZone *zone, uint32_t port, uint32_t lane)
{
    return &zone->shared_lanes[(size_t)port * zone->parameters.lane_count + lane];
}

static inline bool weft_is_control_lane(const WeftZone *zone, uint32_t lane)
{
    return zone->parameters.urgent_lanes >> lane & 1;
}

static inline bool weft_is_lossless_lane(const WeftZone *zone, uint32_t lane)
{
    return zone->parameters.sharing.pauses && !weft_is_control_lane(zone, lane);
}

static inline uint8_t weft_first_lane_of_group(const WeftZone *zone, uint32_t lane)
{
    return (uint8_t)(lane - zone->routing_lane[lane]);
}

/* That which the routing takes for the same lane. */
static inline uint8_t weft_control_lane(const WeftZone *zone, uint32_t lane)
{
    return (uint8_t)(__builtin_ctz(zone->parameters.urgent_lanes) + zone->routing_lane[lane]);
}

/* Holds a packet on a lossless lane, and pauses its sender if need be. False if it has no room. */
bool weft_hold_lossless(WeftZone *zone, WeftPacket *packet);

/* Holds a packet that is counted in its out_lane's queued_bytes. It may be trimmed, and moved to
 * another lane. False if it has no room. */
bool weft_hold_lossy(WeftZone *zone, uint32_t port, WeftPacket *packet);

/* For a packet that was held. */
void weft_release_shared(WeftZone *zone, uint32_t in_port, uint32_t in_lane, uint32_t bytes);

static inline WeftQueueCounts weft_queue_counts(const WeftZone *zone, uint32_t port,
                                                WeftTime now_ps)
{
    WeftQueueCounts counts = zone->shared_ports[port].counts;
    counts.paused_ps += zone->shared_ports[port].paused_lanes ? now_ps : 0;
    return counts;
}
