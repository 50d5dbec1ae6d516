/* What the hosts' and the switches' sides of aggregation.h share. */
#pragma once

#include "transport/segments.h"
#include "workload/in_switch/aggregation.h"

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

/* One host in one group. */
typedef struct {
    const WeftGroup *group;
    GQueue operations; /* that have not been answered in full */
    GList *unsent;     /* the first of them with packets to send */
    uint64_t begun_operations, sent_packets, answered_packets;
    uint64_t shared_digest, own_digest; /* of results that all get, and that it alone gets */
} WeftMember;

typedef struct {
    GQueue senders; /* members with packets to send, the next in turn first */
    GList *offered; /* among them; NULL if the offer was of other traffic */
    bool is_others_turn;
} WeftAggregationHost;

struct WeftAggregation {
    const WeftGroups *groups;
    WeftTransport *transport;
    WeftCarrier carrier;
    WeftEndpoints others;
    size_t header_offset;
    GHashTable *members; /* its keys never change during a run */
    WeftAggregationHost *hosts;
};

static inline WeftAggregationHeader *weft_aggregation_header(const WeftAggregation *aggregation,
                                                             const WeftPacket *packet)
{
    return (void *)((char *)weft_packet_header(packet) + aggregation->header_offset);
}

static inline void *weft_member_key(uint32_t host, uint32_t traffic_class, uint32_t communicator)
{
    return weft_pair_key(host, communicator << WEFT_CLASS_BITS | traffic_class);
}

static inline WeftMember *weft_member(const WeftAggregation *aggregation, const WeftGroup *group,
                                      uint32_t host)
{
    return g_hash_table_lookup(aggregation->members,
                               weft_member_key(host, group->traffic_class, group->communicator));
}

static inline uint8_t weft_aggregation_lane(const WeftAggregation *aggregation,
                                            const WeftGroup *group, uint32_t port)
{
    const WeftCarrier *carrier = &aggregation->carrier;
    return carrier->lane ? carrier->lane(carrier->context, port, group->traffic_class) : 0;
}

/* Gives a packet the size of its data, or of a token. */
void weft_aggregation_frame(const WeftAggregation *aggregation, WeftPacket *packet, bool has_data);

WeftEndpoints weft_aggregation_endpoints(WeftAggregation *aggregation);
WeftDiversion weft_aggregation_diversion(WeftAggregation *aggregation);
WeftAggregator weft_aggregation_switches(WeftAggregation *aggregation);
