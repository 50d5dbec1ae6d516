/* An adapter and its queue pairs, shared by the files of this folder. An end-to-end context of RD
 * is kept as a queue pair too. PSNs have 32 bits here, and 24 on the wire. */
#pragma once

#include "base/random.h"
#include "transport/messages.h"
#include "transport/rdma/endpoints.h"

enum {
    WEFT_RDMA_PSN_MASK = 0xffffff,
    WEFT_RDMA_FIRST_QP = 2,      /* 0 and 1 are reserved */
    WEFT_RDMA_OPEN_FETCHES = 16, /* reads and atomics that a connection may have unanswered */

    WEFT_RDMA_SYNDROME_ACK = 0x1f, /* with no count of credits */
    WEFT_RDMA_SYNDROME_RNR = 0x20, /* plus the timer */
    WEFT_RDMA_SYNDROME_SEQUENCE = 0x60,
    WEFT_RDMA_SYNDROME_INVALID = 0x61,
    WEFT_RDMA_SYNDROME_ACCESS = 0x62,
};

/* An entry of a send queue. */
struct WeftRdmaWork {
    struct WeftRdmaWork *next;
    WeftRdmaRequest request;
    WeftQp *owner; /* where a program posted it; NULL for a scenario's traffic */
    WeftTime created_ps;
    WeftTime sent_ps; /* when its last packet first left; WEFT_NEVER until then */
    uint32_t first_psn, end_psn;
    uint32_t salt, message_number;
    WeftEnvelope envelope;
    /* A message too long for one request takes several. All but the last are only parts, and the
     * last knows the bytes of those before it. */
    bool is_part;
    uint64_t earlier_bytes;
};

/* What a responder owes: an ACK or NAK, an atomic's result, a read's data or a CNP. */
typedef struct {
    GList link;
    uint8_t operation; /* WEFT_RDMA_ACK, _ATOMIC_ACK, _READ_REQUEST or _CNP */
    uint8_t syndrome;
    bool has_begun, is_replay;
    uint32_t psn, msn, bytes;
    uint32_t host, qp_number;
    uint64_t original;
    WeftTime created_ps;
} WeftRdmaReply;

typedef struct {
    uint64_t id;
    uint32_t bytes;
} WeftRdmaReceive;

/* The place of one half of a queue pair in its adapter's queues. */
typedef struct {
    GList link; /* whose data is the queue pair */
    GQueue *queue;
    WeftTime ready_ps; /* for its next packet, other than a bare answer */
} WeftRdmaTurn;

typedef struct {
    WeftRdmaTurn turn;
    WeftRdmaWork *first, *current, *last; /* the oldest not done, and the next to send */
    /* Each is one past a packet: acknowledged, sent since going back, asked to be acknowledged,
     * ever sent, and posted. */
    uint32_t acked_psn, sent_psn, asked_psn, fresh_psn, posted_psn;
    uint8_t retries, rnr_retries; /* used since the last progress */
    uint8_t open_fetches;
    bool has_gone_back;
    WeftTime deadline_ps; /* 0 while the timer is off */
    GList timer_link;
} WeftRdmaRequester;

typedef struct {
    uint32_t count;
    uint32_t psns[WEFT_RDMA_OPEN_FETCHES];
    uint64_t originals[WEFT_RDMA_OPEN_FETCHES];
} WeftRdmaAtomicHistory;

typedef struct {
    WeftRdmaTurn turn;
    GQueue replies;
    uint32_t expected_psn, msn;
    uint32_t message_bytes; /* so far */
    bool is_in_message, has_naked, holds_receive, owes_becn;
    WeftRdmaReceive receive;
    WeftRdmaAtomicHistory *atomics;
} WeftRdmaResponder;

/* What only a program's queue pair has. */
typedef struct {
    WeftRdmaProfile profile;
    WeftCq *send_cq, *receive_cq;
    GQueue receives;
} WeftRdmaQueues;

struct WeftQp {
    const WeftRdmaProfile *profile;
    WeftRdmaQueues *queues;
    uint32_t host, number, peer, peer_number, salt;
    uint16_t pkey;
    uint8_t lane_group;
    bool has_failed;
    void *congestion; /* the algorithm's state; NULL until the first notice */
    WeftRdmaRequester requester;
    WeftRdmaResponder responder;
    GQueue *early; /* requests, then responses, that overtook others; NULL if there are none */
};

struct WeftCq {
    GQueue completions;
};

typedef struct {
    uint64_t bytes;
    unsigned access;
    GHashTable *words; /* by address; those that have been touched */
} WeftRdmaRegion;

/* A connection with nothing to do shrinks to its sequence numbers. */
typedef struct {
    uint32_t number; /* 0 for a free slot */
    uint32_t msn : 24, is_awake : 1;
    union {
        WeftQp *qp;
        struct {
            uint32_t posted_psn, expected_psn;
        };
    };
} WeftRdmaSlot;

/* One class of a scenario's traffic at one host. */
typedef struct {
    uint32_t held, unsent; /* messages */
    WeftTime reposted_ps;  /* when all its receive buffers will be back */
} WeftRdmaClassQueues;

typedef struct {
    json_int_t queue_pairs, sequence_naks, rnr_naks, timeouts, out_of_order, discarded;
    json_int_t fecns, becns, cnps;
    json_int_t failures[WEFT_RDMA_STATUS_COUNT];
} WeftAdapterCounts;

typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) const WeftRdmaPlan *plan;
    WeftTransport *transport;
    uint32_t host, partition;
    WeftTime now_ps;

    WeftRdmaSlot *slots;
    uint32_t slot_count, used_slots;

    GQueue *ready;  /* for each group of lanes: turns with a bare answer, then turns with data */
    GQueue waiting; /* turns, by their ready_ps */
    WeftRdmaTurn *offered;
    uint32_t ready_count;
    uint32_t measured_bytes;      /* the payload of the next packet of `measured` */
    const WeftRdmaTurn *measured; /* a requester's, until its queue pair changes; else NULL */

    uint32_t next_class;
    WeftRdmaClassQueues *classes;
    WeftTime next_message_ps;

    GQueue timed;
    WeftTime deadline_ps; /* no timer ends before this */
    WeftTime active_ps;   /* when it last sent */

    uint32_t program_qp_count;
    GPtrArray *regions, *cqs; /* NULL until a program makes one */
    uint64_t word;            /* that a scenario's atomics act on */
    WeftAdapterCounts counts;
} WeftAdapter;

struct WeftRdma {
    const WeftRdmaPlan *plan;
    WeftTransport *transport;
    WeftAdapter *hosts;
    WeftLaneArbiter *choose_lanes;
    void *arbiter; /* its context */
};

/* The PSN nearest to `near` that has these 24 bits. */
static inline uint32_t weft_rdma_widen_psn(uint32_t psn, uint32_t near)
{
    return near + (uint32_t)((int32_t)((psn - near) << 8) >> 8);
}

static inline bool weft_rdma_is_before(uint32_t psn, uint32_t other)
{
    return (int32_t)(psn - other) < 0;
}

static inline uint32_t weft_rdma_packet_count(const WeftAdapter *adapter, uint32_t bytes)
{
    return bytes ? (bytes - 1) / adapter->plan->mtu_bytes + 1 : 1;
}

static inline WeftQpType weft_rdma_type(const WeftQp *qp)
{
    return qp->profile->attributes.type;
}

static inline WeftTransportCounts *weft_rdma_counts(const WeftAdapter *adapter,
                                                    uint32_t traffic_class)
{
    return weft_transport_class_counts(adapter->transport, adapter->partition, traffic_class);
}

static inline WeftThrottle weft_rdma_throttle(const WeftAdapter *adapter, const WeftQp *qp)
{
    return (WeftThrottle){ adapter->plan->congestion_parameters, qp->congestion, adapter->host,
                           adapter->now_ps };
}

/* Every host gives this number to its connection with `peer` for a class of traffic, and `peer` to
 * its datagram queue pair. After the last class come programs' RD contexts, then their own. */
static inline uint32_t weft_rdma_number_for(const WeftRdmaPlan *plan, uint32_t traffic_class,
                                            uint32_t peer)
{
    return WEFT_RDMA_FIRST_QP + traffic_class * plan->fabric->host_count + peer;
}

/* One salt, and so one path through any routing that ignores the load. */
static inline uint32_t weft_rdma_qp_salt(const WeftRdmaPlan *plan, uint32_t host, uint32_t number)
{
    return weft_random_vary(weft_random_vary((uint32_t)plan->seed, host), number);
}

static inline G_ALWAYS_INLINE void weft_rdma_prefetch_slot(const WeftAdapter *adapter,
                                                           uint32_t number)
{
    if (adapter->slots)
        __builtin_prefetch(&adapter->slots[number & (adapter->slot_count - 1)]);
}

/* NULL unless it exists and is awake. */
WeftQp *weft_rdma_find_qp(const WeftAdapter *adapter, uint32_t number);

/* Finds it, wakes it or makes it. */
WeftQp *weft_rdma_open_qp(WeftAdapter *adapter, uint32_t number, const WeftRdmaProfile *profile,
                          uint32_t peer, uint32_t peer_number);

/* The same for a connection that is made on first use. */
static inline WeftQp *weft_rdma_open_connection(WeftAdapter *adapter, uint32_t group,
                                                const WeftRdmaProfile *profile, uint32_t peer)
{
    return weft_rdma_open_qp(adapter, weft_rdma_number_for(adapter->plan, group, peer), profile,
                             peer, weft_rdma_number_for(adapter->plan, group, adapter->host));
}

void weft_rdma_start_psns(WeftQp *qp, uint32_t posted_psn, uint32_t expected_psn);

/* After any change: queues its turns as they now should be. It may free the queue pair. */
void weft_rdma_settle(WeftAdapter *adapter, WeftQp *qp);
void weft_rdma_leave_queue(WeftAdapter *adapter, WeftRdmaTurn *turn);

void weft_rdma_free_qps(WeftAdapter *adapter);

void weft_rdma_complete(const WeftAdapter *adapter, WeftCq *cq, WeftRdmaCompletion completion);

/* Counts a data packet that arrived and could not be used. */
void weft_rdma_discard(WeftAdapter *adapter, const WeftPacket *packet);

/* Counts a data packet as lost. */
void weft_rdma_count_loss(const WeftAdapter *adapter, const WeftPacket *packet);

/* arrivals.c: brings a packet to its queue pair, in order even if the routing reorders. */
void weft_rdma_arrive(WeftAdapter *adapter, const WeftPacket *packet);

/* warming.c: as WeftEndpoints.foresee_batch. */
void weft_rdma_foresee_batch(void *context, const WeftHostCall *calls, size_t count);
