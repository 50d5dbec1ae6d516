/* Between a queue pair and its congestion control. Each call does nothing where there is none. */
#pragma once

#include "transport/rdma/queue_pair.h"

/* From a stock, once a queue pair has any use for it. */
struct WeftRdmaPacing {
    uint64_t in_flight_bytes; /* sent, and neither acknowledged nor taken for lost */
    uint64_t window_bytes;
    WeftTime quiet_until_ps;   /* the responder sends no notice before this */
    WeftTime timed_ps;         /* when the packet before timed_psn left; 0 if none is being timed */
    WeftTime waiting_since_ps; /* for an ACK, if the plan has probes */
    uint32_t timed_psn;
    bool is_controlled;            /* the state is in use */
    _Alignas(double) char state[]; /* the algorithm's */
};

/* Whether a packet could start if so many more bytes were in flight. */
static inline bool weft_rdma_window_is_open(const WeftQp *qp, uint32_t more_bytes)
{
    return !qp->pacing || qp->pacing->in_flight_bytes + more_bytes < qp->pacing->window_bytes;
}

/* Opens the window for one packet, until the congestion control next speaks. */
static inline void weft_rdma_admit_one_more(WeftQp *qp)
{
    if (!weft_rdma_window_is_open(qp, 0))
        qp->pacing->window_bytes = qp->pacing->in_flight_bytes + 1;
}

/* Before work is posted. */
void weft_rdma_pace_start(WeftAdapter *adapter, WeftQp *qp);

/* A packet with data starts. Returns the time until the next may; 0 if only the link limits it. */
WeftTime weft_rdma_pace_sent(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet);

/* These two fill in in_flight_bytes. Each byte that is sent must come to one of them, once. Without
 * a round trip, an acknowledgement takes that of a timed packet, if acked_psn has passed it. */
void weft_rdma_pace_acknowledged(WeftAdapter *adapter, WeftQp *qp, WeftAcknowledgement news);
void weft_rdma_pace_lost(WeftAdapter *adapter, WeftQp *qp, WeftLossReport loss);

void weft_rdma_pace_notice(WeftAdapter *adapter, WeftQp *qp);

/* Whether a responder may send a notice now. If so, the plan's gap begins. */
bool weft_rdma_claim_notice(WeftAdapter *adapter, WeftQp *qp);

/* Whether an idle queue pair may lose its `pacing`, which it must have. */
bool weft_rdma_pacing_is_over(const WeftAdapter *adapter, const WeftQp *qp);
