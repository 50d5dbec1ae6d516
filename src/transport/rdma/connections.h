/* An adapter's queue pairs, by number. A scenario's are made on first use, and freed when idle.
 *
 * A real connection never forgets its PSNs. But where packets keep their order, these tell nothing
 * until one is lost or refused: a request's first copy is the one expected, and a later copy is a
 * duplicate. So a responder infers the PSN that it expects, and an idle connection leaves only the
 * bit by which it is counted. A loss is reported before any later packet can arrive, and tells the
 * responder where the gap is. From then on, and wherever order is not certain, an idle connection
 * sleeps in its slot with its PSNs. The results are the same either way. */
#pragma once

#include "transport/rdma/queue_pair.h"

/* NULL unless it exists and is awake. */
WeftQp *weft_rdma_find_qp(const WeftAdapter *adapter, uint32_t number);

/* Finds it, wakes it or makes it. */
WeftQp *weft_rdma_open_qp(WeftAdapter *adapter, uint32_t number, const WeftRdmaProfile *profile,
                          uint32_t peer, uint32_t peer_number);

/* The same for a connection that is made on first use. */
static inline WeftQp *weft_rdma_open_connection(WeftAdapter *adapter, uint32_t group,
                                                const WeftRdmaProfile *profile, uint32_t peer,
                                                uint32_t pair_index)
{
    return weft_rdma_open_qp(
        adapter, weft_rdma_number_for(adapter->plan, group, peer) + pair_index, profile, peer,
        weft_rdma_number_for(adapter->plan, group, adapter->host) + pair_index);
}

void weft_rdma_start_psns(WeftQp *qp, uint32_t posted_psn, uint32_t expected_psn);

/* Frees a scenario's queue pair that has nothing to do. */
void weft_rdma_close_qp(WeftAdapter *adapter, WeftQp *qp);
void weft_rdma_free_qps(WeftAdapter *adapter);

/* For a packet that the network has dropped on its way to the adapter. */
void weft_rdma_note_gap(WeftAdapter *adapter, const WeftPacket *packet);

static inline void weft_rdma_stop_inferring(WeftQp *qp)
{
    qp->responder.infers_psn = qp->responder.has_gap = false;
    qp->keeps_psns = true;
}

/* Sets expected_psn as it would be, for the purpose of this request. */
static inline void weft_rdma_infer_psn(WeftQp *qp, const WeftRdmaHeader *header)
{
    WeftRdmaResponder *responder = &qp->responder;
    uint32_t psn = weft_rdma_widen_psn(header->psn, responder->expected_psn);
    responder->expected_psn = psn + header->is_resent;
    if (G_LIKELY(!responder->has_gap))
        return;
    uint32_t gap_psn = weft_rdma_widen_psn(responder->gap_psn, psn);
    if (weft_rdma_is_before(psn, gap_psn))
        return;
    responder->expected_psn = gap_psn;
    weft_rdma_stop_inferring(qp);
}
