/* What a class of traffic costs, beyond its payload. */
#pragma once

#include "flow/links.h"

#include <math.h>

/* With the headers of its packets. */
static inline double weft_wire_bytes(double bytes, uint32_t mtu_bytes, uint32_t overhead_bytes)
{
    return overhead_bytes ? bytes + fmax(ceil(bytes / mtu_bytes), 1) * overhead_bytes : bytes;
}

/* Of a typical one. */
static inline double weft_packet_bytes(const WeftFlowClass *class)
{
    return fmin(class->mtu_bytes, class->typical_bytes) + class->overhead_bytes;
}

/* From a message's making until its bytes may leave, if a packet takes so long one way. */
static inline double weft_lead_ps(WeftSendCost cost, double delay_ps)
{
    return (double)cost.delay_ps + 2 * cost.trips * delay_ps;
}

/* What a host's window lets it send, headers included. */
static inline double weft_window_bytes_per_ps(const WeftFlowClass *class, double delay_ps,
                                              double host_bytes_per_ps)
{
    if (class->window_bytes == 0)
        return INFINITY;
    double packet_bytes = weft_packet_bytes(class);
    double packets = fmax((double)class->window_bytes / class->mtu_bytes, 1);
    return packets * packet_bytes /
           (2 * delay_ps + packet_bytes * (1 + class->ack_share) / host_bytes_per_ps);
}
