/* Collectives in the switches of an ordinary fabric, beside its other traffic.
 *
 * Every kind is one wave up a group's tree and one down. Where it has no data for a link, a token
 * goes instead, so each packet that a host sends is answered, and a window bounds what switches
 * hold. They hold it in memory of their own, and free the input buffer at once. So these packets
 * never wait while holding a buffer, close no cycle with any others, and need no lane to
 * themselves. */
#pragma once

#include "workload/in_switch/groups.h"

/* How a machine carries the packets. All are optional. */
typedef struct {
    uint8_t (*lane)(const void *context, uint32_t port, uint32_t traffic_class);
    /* Sets the machine's header and the packet's size. */
    void (*frame)(const void *context, WeftPacket *packet, uint32_t payload_bytes);
    /* Of a message, beyond host.delay. */
    WeftTime (*send_delay_ps)(const void *context, uint64_t bytes);
    const void *context;
} WeftCarrier;

typedef struct WeftAggregation WeftAggregation;

/* Takes the messages to groups from the transport, and adds itself to the endpoints and policy. */
WeftAggregation *weft_aggregation_new(const WeftGroups *groups, WeftTransport *transport,
                                      WeftCarrier carrier, WeftEndpoints *endpoints,
                                      WeftPolicy *policy);
/* Before the run: sets up the members that this rank holds. */
void weft_aggregation_occupy(WeftAggregation *aggregation, const WeftNetwork *network);
void weft_aggregation_free(WeftAggregation *aggregation);

/* A list with an entry for each group. */
json_t *weft_aggregation_to_json(const WeftAggregation *aggregation);
