/* An adapter and its queue pairs, shared by the files of this folder. An end-to-end context of RD
 * is kept as a queue pair too. PSNs have 32 bits here, and 24 on the wire. */
#pragma once

#include "base/random.h"
#include "machines/infiniband/adapter/profile.h"
#include "transport/messages.h"

enum {
    WEFT_IB_PSN_MASK = 0xffffff,
    WEFT_IB_FIRST_QP = 2,      /* after those of management */
    WEFT_IB_OPEN_FETCHES = 16, /* reads and atomics that a connection may have unanswered */

    WEFT_IB_SYNDROME_ACK = 0x1f, /* with no count of credits */
    WEFT_IB_SYNDROME_RNR = 0x20, /* plus the timer */
    WEFT_IB_SYNDROME_SEQUENCE = 0x60,
    WEFT_IB_SYNDROME_INVALID = 0x61,
    WEFT_IB_SYNDROME_ACCESS = 0x62,
};

/* An entry of a send queue. */
typedef struct WeftIbWork {
    struct WeftIbWork *next;
    WeftIbRequest request;
    WeftIbQp *owner; /* where a program posted it; NULL for a scenario's traffic */
    WeftTime created_ps;
    WeftTime sent_ps; /* when its last packet first left; WEFT_NEVER until then */
    uint32_t first_psn, end_psn;
    uint32_t salt, message_number;
    WeftEnvelope envelope;
    /* A message too long for one request takes several. All but the last are only parts, and the
     * last knows the bytes of those before it. */
    bool is_part;
    uint64_t earlier_bytes;
} WeftIbWork;

/* What a responder owes: an ACK or NAK, an atomic's result, a read's data or a CNP. */
typedef struct {
    GList link;
    uint8_t operation; /* WEFT_IB_ACK, _ATOMIC_ACK, _READ_REQUEST or _CNP */
    uint8_t syndrome;
    bool has_begun, is_replay;
    uint32_t psn, msn, bytes;
    uint32_t host, qp_number;
    uint64_t original;
    WeftTime created_ps;
} WeftIbReply;

typedef struct {
    uint64_t id;
    uint32_t bytes;
} WeftIbReceive;

/* The place of one half of a queue pair in its adapter's queues. */
typedef struct {
    GList link; /* whose data is the queue pair */
    GQueue *queue;
    WeftTime ready_ps; /* for its next packet, other than a bare answer */
} WeftIbTurn;

typedef struct {
    WeftIbTurn turn;
    WeftIbWork *first, *current, *last; /* the oldest not done, and the next to send */
    /* Each is one past a packet: acknowledged, sent since going back, asked to be acknowledged,
     * ever sent, and posted. */
    uint32_t acked_psn, sent_psn, asked_psn, fresh_psn, posted_psn;
    uint8_t retries, rnr_retries; /* used since the last progress */
    uint8_t open_fetches;
    bool has_gone_back;
    WeftTime deadline_ps; /* 0 while the timer is off */
    GList timer_link;
} WeftIbRequester;

typedef struct {
    uint32_t count;
    uint32_t psns[WEFT_IB_OPEN_FETCHES];
    uint64_t originals[WEFT_IB_OPEN_FETCHES];
} WeftIbAtomicHistory;

typedef struct {
    WeftIbTurn turn;
    GQueue replies;
    uint32_t expected_psn, msn;
    uint32_t message_bytes; /* so far */
    bool is_in_message, has_naked, holds_receive, owes_becn;
    WeftIbReceive receive;
    WeftIbAtomicHistory *atomics;
} WeftIbResponder;

/* What only a program's queue pair has. */
typedef struct {
    WeftIbProfile profile;
    WeftIbCq *send_cq, *receive_cq;
    GQueue receives;
} WeftIbQueues;

struct WeftIbQp {
    const WeftIbProfile *profile;
    WeftIbQueues *queues;
    uint32_t host, number, peer, peer_number, salt;
    uint16_t pkey;
    uint8_t vl;
    bool has_failed;
    uint32_t ccti;
    WeftTime ccti_ps; /* when that was right */
    WeftIbRequester requester;
    WeftIbResponder responder;
    GQueue *early; /* requests, then responses, that overtook others; NULL if there are none */
};

struct WeftIbCq {
    GQueue completions;
};

typedef struct {
    uint64_t bytes;
    unsigned access;
    GHashTable *words; /* by address; those that have been touched */
} WeftIbRegion;

/* A connection with nothing to do shrinks to its sequence numbers. */
typedef struct {
    uint32_t number; /* 0 for a free slot */
    uint32_t msn : 24, is_awake : 1;
    union {
        WeftIbQp *qp;
        struct {
            uint32_t posted_psn, expected_psn;
        };
    };
} WeftIbSlot;

/* One class of a scenario's traffic at one host. */
typedef struct {
    uint32_t held, unsent; /* messages */
    WeftTime reposted_ps;  /* when all its receive buffers will be back */
} WeftIbClassQueues;

typedef struct {
    uint64_t sequence_naks, rnr_naks, timeouts, out_of_order, discarded;
    uint64_t fecns, becns, cnps;
    uint64_t failures[WEFT_IB_STATUS_COUNT];
} WeftIbAdapterCounts;

typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) const WeftIbPlan *plan;
    WeftTransport *transport;
    uint32_t host, partition;
    WeftTime now_ps;

    WeftIbSlot *slots;
    uint32_t slot_count, used_slots;

    GQueue *ready;  /* for each VL: turns with a bare answer, then turns with data */
    GQueue waiting; /* turns, by their ready_ps */
    WeftIbTurn *offered;
    uint32_t ready_count;
    uint32_t measured_bytes;    /* the payload of the next packet of `measured` */
    const WeftIbTurn *measured; /* a requester's, until its queue pair changes; else NULL */

    uint32_t next_class;
    WeftIbClassQueues *classes;
    WeftTime next_message_ps;

    GQueue timed;
    WeftTime deadline_ps; /* no timer ends before this */
    WeftTime active_ps;   /* when it last sent */

    uint32_t program_qp_count;
    GPtrArray *regions, *cqs; /* NULL until a program makes one */
    uint64_t word;            /* that a scenario's atomics act on */
    WeftIbAdapterCounts counts;
} WeftIbAdapter;

typedef struct WeftIbAdapters {
    uint32_t count;
    WeftIbAdapter *hosts;
} WeftIbAdapters;

/* The PSN nearest to `near` that has these 24 bits. */
static inline uint32_t weft_ib_widen_psn(uint32_t psn, uint32_t near)
{
    return near + (uint32_t)((int32_t)((psn - near) << 8) >> 8);
}

static inline bool weft_ib_is_before(uint32_t psn, uint32_t other)
{
    return (int32_t)(psn - other) < 0;
}

static inline uint32_t weft_ib_packet_count(const WeftIbAdapter *adapter, uint32_t bytes)
{
    return bytes ? (bytes - 1) / adapter->plan->adapters->mtu_bytes + 1 : 1;
}

static inline WeftIbQpType weft_ib_type(const WeftIbQp *qp)
{
    return qp->profile->attributes.type;
}

static inline WeftTransportCounts *weft_ib_counts(const WeftIbAdapter *adapter,
                                                  uint32_t traffic_class)
{
    return weft_transport_class_counts(adapter->transport, adapter->partition, traffic_class);
}

/* Every host gives this number to its connection with `peer` for a class of traffic, and `peer` to
 * its datagram queue pair. After the last class come programs' RD contexts, then their own. */
static inline uint32_t weft_ib_number_for(const WeftIbPlan *plan, uint32_t traffic_class,
                                          uint32_t peer)
{
    return WEFT_IB_FIRST_QP + traffic_class * plan->fabric->host_count + peer;
}

/* One salt, and so one path through any routing that ignores the load. */
static inline uint32_t weft_ib_qp_salt(const WeftIbPlan *plan, uint32_t host, uint32_t number)
{
    return weft_random_vary(weft_random_vary((uint32_t)plan->adapters->seed, host), number);
}

static inline G_ALWAYS_INLINE void weft_ib_prefetch_slot(const WeftIbAdapter *adapter,
                                                         uint32_t number)
{
    if (adapter->slots)
        __builtin_prefetch(&adapter->slots[number & (adapter->slot_count - 1)]);
}

/* NULL unless it exists and is awake. */
WeftIbQp *weft_ib_find_qp(const WeftIbAdapter *adapter, uint32_t number);

/* Finds it, wakes it or makes it. */
WeftIbQp *weft_ib_open_qp(WeftIbAdapter *adapter, uint32_t number, const WeftIbProfile *profile,
                          uint32_t peer, uint32_t peer_number);

/* The same for a connection that is made on first use. */
static inline WeftIbQp *weft_ib_open_connection(WeftIbAdapter *adapter, uint32_t group,
                                                const WeftIbProfile *profile, uint32_t peer)
{
    return weft_ib_open_qp(adapter, weft_ib_number_for(adapter->plan, group, peer), profile, peer,
                           weft_ib_number_for(adapter->plan, group, adapter->host));
}

void weft_ib_start_psns(WeftIbQp *qp, uint32_t posted_psn, uint32_t expected_psn);

/* After any change: queues its turns as they now should be. It may free the queue pair. */
void weft_ib_settle(WeftIbAdapter *adapter, WeftIbQp *qp);
void weft_ib_leave_queue(WeftIbAdapter *adapter, WeftIbTurn *turn);

void weft_ib_free_qps(WeftIbAdapter *adapter);

void weft_ib_complete(const WeftIbAdapter *adapter, WeftIbCq *cq, WeftIbCompletion completion);

/* Counts a data packet that arrived and could not be used. */
void weft_ib_discard(WeftIbAdapter *adapter, const WeftPacket *packet);

/* Counts a data packet as lost. */
void weft_ib_count_loss(const WeftIbAdapter *adapter, const WeftPacket *packet);
