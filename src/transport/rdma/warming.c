#include "transport/rdma/queue_pair.h"

static inline G_ALWAYS_INLINE void warm(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += WEFT_CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
    __builtin_prefetch((const char *)start + bytes - 1);
}

/* That which will send the next data on the first group of lanes, or NULL. */
static const WeftQp *next_sender(const WeftAdapter *adapter)
{
    const GList *turn = adapter->ready[1].head;
    return turn ? G_STRUCT_MEMBER_P(turn, -G_STRUCT_OFFSET(WeftQp, requester.turn)) : NULL;
}

/* Each pass follows one more pointer for all of the hosts, so that their misses overlap. */
void weft_rdma_foresee_batch(void *context, const WeftHostCall *calls, size_t count)
{
    const WeftRdma *rdma = context;
    const WeftAdapter *adapters = rdma->hosts;
    const WeftHostCall *end = calls + count;
    for (const WeftHostCall *call = calls; call < end; call++) {
        warm(&adapters[call->host], offsetof(WeftAdapter, regions));
        warm(
            &rdma->transport->senders[(size_t)call->host * rdma->transport->parameters.class_count],
            sizeof(WeftSender));
        if (call->packet)
            warm(call->packet, WEFT_RDMA_PACKET_BYTES);
    }
    for (const WeftHostCall *call = calls; call < end; call++) {
        const WeftAdapter *adapter = &adapters[call->host];
        warm(adapter->ready, 2 * sizeof(GQueue));
        __builtin_prefetch(adapter->classes);
        if (call->packet)
            weft_rdma_prefetch_slot(adapter, weft_rdma_header(call->packet)->destination_qp);
    }
    for (const WeftHostCall *call = calls; call < end; call++) {
        const WeftAdapter *adapter = &adapters[call->host];
        const WeftQp *qp =
            call->packet
                ? weft_rdma_find_qp(adapter, weft_rdma_header(call->packet)->destination_qp)
                : next_sender(adapter);
        if (qp)
            warm(qp, sizeof *qp);
    }
    for (const WeftHostCall *call = calls; call < end; call++) {
        const GList *turn = call->packet ? NULL : adapters[call->host].ready[1].head;
        const WeftRdmaWork *work = turn ? ((const WeftQp *)turn->data)->requester.current : NULL;
        if (work)
            warm(work, sizeof *work);
    }
}
