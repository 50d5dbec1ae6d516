/* What links, switches and hosts count during a run. */
#pragma once

#include "stats/tally.h"

typedef enum {
    WEFT_DROP_BUFFER_FULL,
    WEFT_DROP_QUEUE_FULL, /* of undecided packets */
    WEFT_DROP_CORRUPT,
    WEFT_DROP_EXPIRED,
    WEFT_DROP_LINK_DOWN,
    WEFT_DROP_HEAD_OF_QUEUE,
    WEFT_DROP_LANE_STALLED,
    WEFT_DROP_MALFORMED,
    WEFT_DROP_NO_LANE,
    WEFT_DROP_PARTITION,
    WEFT_DROP_NO_ROUTE,
    WEFT_DROP_NO_HEADROOM, /* it came after a pause, on a lane that should be lossless */
    WEFT_DROP_CAUSE_COUNT,
} WeftDropCause;

/* Since the start of the run. */
typedef struct {
    uint64_t created, copied, delivered;
    uint64_t combined; /* into another packet, and so gone */
    uint64_t switch_traversals;
    uint64_t delivered_hops; /* links between switches that the delivered packets crossed */
    WeftWideSum queue_delay_ps;
    uint64_t dropped[WEFT_DROP_CAUSE_COUNT];
    uint64_t link_resends; /* each also counts as created, and as dropped for being corrupt */
    uint64_t timed_visits, slow_services;
    WeftWideSum timed_visit_ps;
} WeftNetworkCounts;

/* `sign` is 1 to add, or -1 to take away. */
void weft_network_counts_add(WeftNetworkCounts *sum, const WeftNetworkCounts *counts, int sign);

typedef struct {
    uint64_t bytes;     /* of the packets that have begun to cross */
    WeftTime stall_ps;  /* idle for want of credit */
    WeftTime slowed_ps; /* what those bytes took beyond their time at the link's first rate */
} WeftLinkCounts;

/* At a port, where switches share their buffers. */
typedef struct {
    uint64_t pauses;    /* that have stopped it sending */
    WeftTime paused_ps; /* on any lane */
    uint64_t marks, trims;
    uint64_t drops; /* by its output's queues, or for want of its input's headroom */
} WeftQueueCounts;

void weft_queue_counts_add(WeftQueueCounts *sum, const WeftQueueCounts *counts, int sign);

static inline double weft_link_busy_ps(WeftLinkCounts counts, double first_bits_per_s)
{
    return weft_sending_ps((double)counts.bytes, first_bits_per_s) + (double)counts.slowed_ps;
}

/* Since the start of the run. A message to a group counts once for each receiver. */
typedef struct {
    uint64_t begun_messages;
    uint64_t messages, message_bytes; /* delivered whole */
    uint64_t lost_messages;           /* that will never arrive whole */
    uint64_t untraced_losses;         /* packets given up, whose messages that count leaves out */
    /* Payload, counted once however often it is sent. */
    uint64_t sent_bytes, received_bytes, forsaken_bytes;
    /* What became of each data packet that was sent. */
    uint64_t valid_packets, duplicate_packets, lost_packets;
    uint64_t resent_packets, abandoned_packets, acks;
    WeftWideSum latency_sum_ps;
    WeftTime last_delivery_ps, last_payload_ps, last_loss_ps;
} WeftTransportCounts;

void weft_transport_counts_add(WeftTransportCounts *sum, const WeftTransportCounts *counts,
                               int sign);
