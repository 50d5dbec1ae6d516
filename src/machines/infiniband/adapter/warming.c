#include "machines/infiniband/adapter/warming.h"

#include "machines/infiniband/adapter/queue_pair.h"

static inline G_ALWAYS_INLINE void warm(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += WEFT_CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
    __builtin_prefetch((const char *)start + bytes - 1);
}

/* That which will send the next data on the first VL, or NULL. */
static const WeftIbQp *next_sender(const WeftIbAdapter *adapter)
{
    const GList *turn = adapter->ready[1].head;
    return turn ? G_STRUCT_MEMBER_P(turn, -G_STRUCT_OFFSET(WeftIbQp, requester.turn)) : NULL;
}

/* Each pass follows one more pointer for all of the hosts, so that their misses overlap. */
void weft_ib_foresee_batch(void *context, const WeftHostCall *calls, size_t count)
{
    const WeftIbRun *run = context;
    const WeftIbAdapter *adapters = run->adapters->hosts;
    const WeftHostCall *end = calls + count;
    for (const WeftHostCall *call = calls; call < end; call++) {
        warm(&adapters[call->host], offsetof(WeftIbAdapter, regions));
        warm(&run->transport->senders[(size_t)call->host * run->transport->parameters.class_count],
             sizeof(WeftSender));
        if (call->packet)
            warm(call->packet, WEFT_IB_PACKET_BYTES);
    }
    for (const WeftHostCall *call = calls; call < end; call++) {
        const WeftIbAdapter *adapter = &adapters[call->host];
        warm(adapter->ready, 2 * sizeof(GQueue));
        __builtin_prefetch(adapter->classes);
        if (call->packet)
            weft_ib_prefetch_slot(adapter, weft_ib_header(call->packet)->destination_qp);
    }
    for (const WeftHostCall *call = calls; call < end; call++) {
        const WeftIbAdapter *adapter = &adapters[call->host];
        const WeftIbQp *qp =
            call->packet ? weft_ib_find_qp(adapter, weft_ib_header(call->packet)->destination_qp)
                         : next_sender(adapter);
        if (qp)
            warm(qp, sizeof *qp);
    }
    for (const WeftHostCall *call = calls; call < end; call++) {
        const GList *turn = call->packet ? NULL : adapters[call->host].ready[1].head;
        const WeftIbWork *work = turn ? ((const WeftIbQp *)turn->data)->requester.current : NULL;
        if (work)
            warm(work, sizeof *work);
    }
}
