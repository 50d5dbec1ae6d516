/* Collectives in the switches of an ordinary fabric, beside its other traffic.
 *
 * Every kind is one wave up a group's tree and one down. Where it has no data for a link, a token
 * goes instead, so each packet that a host sends is answered, and a window bounds what switches
 * hold. They hold it in memory of their own, and free the input buffer at once. So these packets
 * never wait while holding a buffer, close no cycle with any others, and need no lane to
 * themselves. */
#pragma once

#include "network/combining/groups.h"

enum {
    WEFT_TOKEN_BYTES = 8,
    /* Only the first values of a packet are computed. The rest just take their time on links. */
    WEFT_SAMPLE_BYTES = 8,
};

/* Follows the machine's own header. A packet's `sequence` is the same as those that it joins. */
typedef struct {
    uint32_t group; /* from 1; 0 for other traffic */
    uint32_t root_host;
    uint32_t data_bytes; /* whether it has them or is a token */
    uint32_t kind;
    _Alignas(WeftOperands) uint8_t operands[sizeof(WeftOperands) + WEFT_SAMPLE_BYTES];
} WeftAggregationHeader;

/* How a machine carries the packets. All are optional. */
typedef struct {
    uint8_t (*lane)(const void *context, uint32_t port, uint32_t traffic_class);
    /* Sets the machine's header and the packet's size. */
    void (*frame)(const void *context, WeftPacket *packet, uint32_t payload_bytes);
    /* Of a message, beyond host.delay. */
    WeftTime (*send_delay_ps)(const void *context, uint64_t bytes);
    const void *context;
} WeftCarrier;

/* What hosts and switches agree on. */
typedef struct {
    const WeftGroups *groups;
    WeftCarrier carrier;
    size_t header_offset;
    uint32_t overhead_bytes; /* of a packet, unless the carrier frames it */
} WeftAggregationWire;

static inline WeftAggregationHeader *weft_aggregation_header(const WeftAggregationWire *wire,
                                                             const WeftPacket *packet)
{
    return (void *)((char *)weft_packet_header(packet) + wire->header_offset);
}

static inline uint8_t weft_aggregation_lane(const WeftAggregationWire *wire, const WeftGroup *group,
                                            uint32_t port)
{
    const WeftCarrier *carrier = &wire->carrier;
    return carrier->lane ? carrier->lane(carrier->context, port, group->traffic_class) : 0;
}

/* Gives a packet the size of its data, or of a token. */
void weft_aggregation_frame(const WeftAggregationWire *wire, WeftPacket *packet, bool has_data);

/* Adds the switches' side to the policy, and sets the wire's header_offset. */
void weft_aggregator_install(WeftAggregationWire *wire, WeftPolicy *policy);
