/* The half of a queue pair that sends requests, and resends them until they are answered. */
#pragma once

#include "machines/infiniband/adapter/queue_pair.h"

enum {
    WEFT_IB_MOST_OPEN_PACKETS = 1 << 16,
};

static inline bool weft_ib_may_request(const WeftIbQp *qp)
{
    const WeftIbRequester *requester = &qp->requester;
    const WeftIbWork *work = requester->current;
    if (!work || requester->sent_psn - requester->acked_psn >= WEFT_IB_MOST_OPEN_PACKETS)
        return false;
    if (weft_ib_type(qp) == WEFT_IB_QP_RD)
        return work == requester->first;
    return requester->open_fetches < WEFT_IB_OPEN_FETCHES || work->sent_ps != WEFT_NEVER ||
           !weft_ib_fetches(work->request.verb);
}

/* Of the next request packet. */
static inline uint32_t weft_ib_request_payload_bytes(const WeftIbAdapter *adapter,
                                                     const WeftIbQp *qp)
{
    const WeftIbWork *work = qp->requester.current;
    uint32_t mtu_bytes = adapter->plan->adapters->mtu_bytes;
    uint32_t left_bytes =
        work->request.bytes - (qp->requester.sent_psn - work->first_psn) * mtu_bytes;
    return weft_ib_fetches(work->request.verb) ? 0 : MIN(left_bytes, mtu_bytes);
}

/* Copies the work, whose PSNs and sent_ps need not be set, to the end of the send queue. */
void weft_ib_enqueue(WeftIbAdapter *adapter, WeftIbQp *qp, const WeftIbWork *work);

/* Fills in what is particular to the next request packet, and changes nothing. */
void weft_ib_describe_request(const WeftIbAdapter *adapter, const WeftIbQp *qp, WeftPacket *packet,
                              WeftIbHeader *header);
void weft_ib_note_request_sent(WeftIbAdapter *adapter, WeftIbQp *qp, const WeftIbHeader *header);

/* False if a response before this one is missing. */
bool weft_ib_take_response(WeftIbAdapter *adapter, WeftIbQp *qp, const WeftPacket *packet);
/* Gives up waiting for what is missing before this one. */
void weft_ib_miss_response(WeftIbAdapter *adapter, WeftIbQp *qp, const WeftPacket *packet);

/* Acts on the timers that have run out. */
void weft_ib_check_timers(WeftIbAdapter *adapter);

/* Puts a queue pair in the error state. Its oldest request ends with `status`. */
void weft_ib_fail(WeftIbAdapter *adapter, WeftIbQp *qp, WeftIbStatus cause, WeftIbStatus status);
