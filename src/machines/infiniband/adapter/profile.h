/* How each class of traffic uses queue pairs, and what the services allow. */
#pragma once

#include "machines/infiniband/verbs.h"

#define WEFT_IB_LARGEST_REQUEST_BYTES (UINT64_C(1) << 31)

enum {
    WEFT_IB_ATOMIC_BYTES = 8,
    WEFT_IB_ENDLESS_RNR_RETRIES = 7,
    WEFT_IB_PACKETS_TO_AN_ACK = 32, /* within a long message */
};

typedef struct {
    WeftIbQpAttributes attributes;
    uint32_t traffic_class;
    WeftIbVerb verb;
    uint32_t send_queue, receive_queue; /* in messages, for all of a host's connections */
    WeftTime receive_interval_ps;
    bool is_multicast;
} WeftIbProfile;

/* The senders' side of congestion control. */
typedef struct {
    uint32_t increase, limit; /* of the index into the table */
    WeftTime timer_ps;
    double step, growth; /* an entry's pause, in packet times: step * index + growth^index - 1 */
} WeftIbThrottle;

typedef struct WeftIbAdapterPlan {
    uint32_t mtu_bytes;
    uint64_t seed;
    bool reorders; /* the routing, even within one connection */
    WeftIbThrottle throttle;
    uint32_t class_count;
    WeftIbProfile profiles[];
} WeftIbAdapterPlan;

const char *weft_ib_service_at(size_t index);
const char *weft_ib_operation_at(size_t index);

/* Sets plan->adapters, which g_free frees. The VLs must be planned already. */
bool weft_ib_plan_adapters(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error);

bool weft_ib_check_attributes(const WeftIbPlan *plan, uint32_t host,
                              const WeftIbQpAttributes *attributes, GError **error);
bool weft_ib_check_request(const WeftIbPlan *plan, WeftIbQpType type, WeftIbVerb verb,
                           uint64_t bytes, GError **error);

/* The times that two attributes encode. The first is 0 for never. */
WeftTime weft_ib_timeout_ps(unsigned code);
WeftTime weft_ib_rnr_wait_ps(unsigned code);

static inline bool weft_ib_is_reliable(WeftIbQpType type)
{
    return type == WEFT_IB_QP_RC || type == WEFT_IB_QP_RD;
}

/* One packet a message, to anyone, with no state for each peer. */
static inline bool weft_ib_is_datagram(WeftIbQpType type)
{
    return type >= WEFT_IB_QP_UD;
}

/* Its answer carries data, so an ACK cannot stand in for it. */
static inline bool weft_ib_fetches(WeftIbVerb verb)
{
    return verb >= WEFT_IB_VERB_READ;
}

/* The opcode of one packet of a request. */
uint8_t weft_ib_request_opcode(WeftIbQpType type, WeftIbVerb verb, bool is_first, bool is_last);
