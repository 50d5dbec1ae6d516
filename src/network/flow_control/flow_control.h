/* How senders keep to a lane's buffer. Credit is the ground, since it is all that the plain path
 * knows. Any other flow control is a feature that amends it on some lanes. */
#pragma once

#include "network/state.h"

typedef struct WeftFlowControl {
    uint32_t buffer_bytes, block_mask; /* as in WeftSwitchKind */
    uint32_t credit_bytes;             /* that a sender starts with */

    /* The rest is optional. These hold between switches, and need the light path. */
    uint32_t charge_bytes; /* of every packet, in place of its own blocks */
    /* The room that a packet must find before it may choose the lane, and the most that can be. */
    uint32_t most_needed_bytes;
    uint32_t (*needed_bytes)(const WeftZone *zone, const WeftPacket *packet, uint32_t port,
                             uint32_t lane);

    /* These need admission. A packet enters the buffer, or else is dropped; and it leaves, or is
     * dropped after all. */
    bool (*admit)(WeftZone *zone, const struct WeftFlowControl *flow, const WeftPacket *packet);
    void (*release)(WeftZone *zone, const struct WeftFlowControl *flow, const WeftPacket *packet);
} WeftFlowControl;

WeftFeature weft_start_credit, weft_start_dropping, weft_start_bubble;

static inline WeftFlowControl *weft_flow_control(const WeftZone *zone, size_t kind, size_t lane)
{
    return &zone->flow_controls[lane * WEFT_MAX_SWITCH_KINDS + kind];
}

static inline uint32_t weft_full_credit_bytes(const WeftZone *zone, const WeftOutput *output,
                                              uint32_t lane)
{
    return output->flags & WEFT_PORT_TO_HOST
               ? UINT32_MAX
               : weft_flow_control(zone, output->peer_kind, lane)->credit_bytes;
}

static inline uint32_t weft_flow_blocks_bytes(const WeftFlowControl *flow, const WeftPacket *packet)
{
    return (packet->bytes + flow->block_mask) & ~flow->block_mask;
}

/* For a link seen from either end. */
static inline uint32_t weft_flow_charge_bytes(const WeftFlowControl *flow, const WeftOutput *end,
                                              const WeftPacket *packet)
{
    return flow->charge_bytes && !(end->flags & WEFT_PORT_TO_HOST)
               ? flow->charge_bytes
               : weft_flow_blocks_bytes(flow, packet);
}

static inline const WeftFlowControl *weft_flow_holding(const WeftZone *zone,
                                                       const WeftPacket *packet)
{
    return weft_flow_control(zone, weft_output(zone, packet->in_port)->own_kind, packet->in_lane);
}

/* The buffer that a packet takes in this switch. */
static inline uint32_t weft_in_charge_bytes(const WeftZone *zone, const WeftPacket *packet)
{
    return weft_flow_charge_bytes(weft_flow_holding(zone, packet),
                                  weft_output(zone, packet->in_port), packet);
}

/* The buffer that it will take beyond an output, on its out_lane. */
static inline uint32_t weft_out_charge_bytes(const WeftZone *zone, const WeftOutput *output,
                                             const WeftPacket *packet)
{
    return weft_flow_charge_bytes(weft_flow_control(zone, output->peer_kind, packet->out_lane),
                                  output, packet);
}

/* The room that a packet must find on a lane from zone->device to another switch. */
static inline uint32_t weft_needed_bytes(const WeftZone *zone, const WeftPacket *packet,
                                         uint32_t port, uint32_t lane)
{
    const WeftFlowControl *flow = weft_flow_control(zone, weft_output(zone, port)->peer_kind, lane);
    return flow->needed_bytes ? flow->needed_bytes(zone, packet, port, lane) : packet->bytes;
}
