#include "transport/rdma/selective/reassembly.h"
#include "transport/rdma/selective/scoreboard.h"

static void arrive(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet)
{
    if (weft_rdma_header(adapter->plan, packet)->is_bare) {
        if (qp->scoreboard)
            weft_scoreboard_take_sack(adapter, qp, packet);
    } else if (qp->has_failed) {
        weft_rdma_discard(adapter, packet);
    } else {
        weft_rdma_place(adapter, qp, packet);
    }
}

static void foresee(const WeftQp *qp, const WeftRdmaHeader *header, bool follows_pointers)
{
    const WeftReassembly *reassembly = qp->responder.reassembly;
    if (!header || header->is_bare) {
        if (qp->scoreboard)
            weft_scoreboard_foresee(qp, header != NULL, follows_pointers);
    } else if (!follows_pointers) {
        __builtin_prefetch(reassembly);
    } else if (reassembly && reassembly->ring) {
        for (uint32_t psn = header->psn - 1u; psn != header->psn + 2u; psn++)
            __builtin_prefetch(weft_placed_at(reassembly, psn));
        __builtin_prefetch(weft_placed_at(reassembly, qp->responder.expected_psn + 1));
    }
}

static void clear(WeftQp *qp)
{
    if (qp->scoreboard)
        weft_scoreboard_clear(qp->scoreboard);
    if (qp->responder.reassembly)
        g_free(qp->responder.reassembly->ring);
}

const WeftRecovery weft_selective_repeat = { .send = weft_scoreboard_send,
                                             .arrive = arrive,
                                             .time_out = weft_scoreboard_time_out,
                                             .foresee = foresee,
                                             .clear = clear,
                                             .sender_bytes = sizeof(WeftScoreboard),
                                             .receiver_bytes = sizeof(WeftReassembly) };
