/* Cuts messages into packets as they are sent, and puts them together again. With a window, it also
 * acknowledges each packet and resends those that are not. */
#pragma once

#include "config/classes.h"
#include "network/network.h"
#include "routing/draws.h"

typedef enum {
    WEFT_TIMER_PER_PACKET,
    WEFT_TIMER_PERIODIC,
    WEFT_TIMER_BACKOFF,
} WeftTimer;

/* What carrying one class of traffic costs; only for planning a run. */
typedef struct {
    uint32_t packets_to_an_ack; /* 0 for none. The last packet of a message always brings one. */
    double peer_bytes;          /* that a host keeps for each that it has talked to */
    bool is_unrouted; /* it takes links of the machine's own, which the routing does not know */
} WeftTransportCost;

typedef struct {
    uint32_t class_count; /* of traffic */
    uint32_t mtu_bytes;
    uint32_t overhead_bytes; /* of a typical data packet */
    WeftTime host_delay_ps;
    uint32_t window_packets; /* 0 for no acknowledgements */
    uint32_t ack_bytes;
    WeftTimer timer;
    WeftTime timeout_ps;
    uint32_t retries;
    /* How long a machine's own transport may be silent: after a loss, and without one. */
    WeftTime own_timeout_ps, own_pause_ps;
    uint64_t seed;
    bool keeps_to_paths;   /* a pair of hosts has one salt for each class */
    const uint32_t *nodes; /* the network's */
    WeftTransportCost costs[WEFT_MAX_CLASSES];
} WeftTransportParameters;

static inline uint32_t weft_pair_salt(const WeftTransportParameters *parameters, uint32_t source,
                                      uint32_t destination, uint32_t traffic_class)
{
    return weft_flow_salt(parameters->seed, source, destination * WEFT_MAX_CLASSES + traffic_class);
}

static inline void weft_count_payload(WeftTransportCounts *counts, uint64_t bytes, WeftTime now_ps)
{
    counts->received_bytes += bytes;
    counts->last_payload_ps = MAX(counts->last_payload_ps, now_ps);
}

/* The messages that a host has fetched and not finished sending. */
typedef struct {
    WeftTime age_ps;       /* of the newest, if later ones may wait behind it; else 0 */
    uint64_t unsent_bytes; /* 0 if the host is up to date */
} WeftBacklog;

typedef struct WeftTransport WeftTransport;

extern const WeftSetting weft_transport_settings[];

WeftTransportParameters weft_transport_parameters(const WeftSettings *settings);

WeftCarriage weft_transport_carriage(const WeftTransportParameters *parameters,
                                     uint32_t traffic_class);

/* About what a transport needs for each host at the start. */
double weft_transport_host_bytes(const WeftTransportParameters *parameters);

/* There is a source for each class. */
WeftTransport *weft_transport_new(const WeftTransportParameters *parameters, uint32_t host_count,
                                  uint32_t partition_count, const WeftMessageSource *sources);
void weft_transport_free(WeftTransport *transport);

WeftEndpoints weft_transport_endpoints(WeftTransport *transport);
/* Before the run: sets up the hosts that this rank holds, and the links inside nodes. */
void weft_transport_occupy(WeftTransport *transport, WeftNetwork *network);

/* Both are collective: see engine/world.h. */
WeftTransportCounts weft_transport_counts(const WeftTransport *transport);
WeftTransportCounts weft_transport_counts_of(const WeftTransport *transport,
                                             uint32_t traffic_class);
/* Zero if another rank holds the host. */
WeftBacklog weft_transport_backlog(const WeftTransport *transport, uint32_t host,
                                   uint32_t traffic_class, WeftTime now_ps);

/* A `next` for a source that sends nothing. */
bool weft_no_message(void *context, uint32_t host, WeftMessage *message);
/* At a pause of the engine: no more messages are fetched for the class. */
void weft_transport_silence(WeftTransport *transport, uint32_t traffic_class);

/* When the latest message that a host holds was or will be made, or else 0. Collective. */
WeftTime weft_transport_latest_message_ps(const WeftTransport *transport, uint32_t traffic_class);

/* Moves the times recorded since the last call into empty tallies. A response runs from a packet's
 * first sending to its acknowledgement. Collective. */
void weft_transport_take_times(WeftTransport *transport, uint32_t traffic_class,
                               WeftTally *latencies, WeftTally *responses);
