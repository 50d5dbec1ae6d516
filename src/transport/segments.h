/* Messages to packets and back, with no acknowledgements. The window builds on these. */
#pragma once

#include "transport/state.h"

/* A packet has no room for its class, so that rides in the low bits of its message's number. */
static inline uint32_t weft_segment_class(const WeftPacket *packet)
{
    return packet->message_number % WEFT_MAX_CLASSES;
}

static inline WeftTransportCounts *weft_segment_counts(const WeftTransport *transport,
                                                       uint32_t partition, const WeftPacket *packet)
{
    return &transport->ledgers[partition].classes[weft_segment_class(packet)].counts;
}

/* The payload of a message's next packet. */
static inline uint32_t weft_segment_next_bytes(const WeftTransport *transport,
                                               const WeftSender *sender)
{
    return (uint32_t)MIN(sender->unsent_bytes, transport->parameters.mtu_bytes);
}

/* Makes a packet of the message's next bytes, with the transport's overhead_bytes as its header. */
void weft_segment_cut_bytes(WeftTransport *transport, uint32_t partition, WeftSender *sender,
                            uint32_t bytes, WeftPacket *packet);

static inline void weft_segment_cut(WeftTransport *transport, uint32_t partition,
                                    WeftSender *sender, WeftPacket *packet)
{
    weft_segment_cut_bytes(transport, partition, sender, weft_segment_next_bytes(transport, sender),
                           packet);
}

/* Accounts for a packet that has brought `bytes` of payload. Returns as WeftEndpoints.receive. */
bool weft_segment_accept(WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                         const WeftPacket *packet, uint32_t bytes, bool ends_message);

/* Their context is the WeftTransport. */
extern const WeftEndpoints weft_segment_endpoints;
