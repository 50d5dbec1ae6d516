/* Prefetching, in steps that each follow one more pointer: see network/events/lookahead.h. */
#include "transport/rdma/connections.h"
#include "transport/rdma/pacing.h"

/* The slot, its queue pair, and the work that an answer may end. A collision only wastes this. */
static inline G_ALWAYS_INLINE void foresee_connection(const WeftAdapter *adapter, uint32_t number,
                                                      unsigned step)
{
    if (!adapter->slots)
        return;
    const WeftRdmaSlot *slot = &adapter->slots[number & (adapter->slot_count - 1)];
    if (step == 1) {
        __builtin_prefetch(slot);
    } else if (!slot->is_awake) {
        __builtin_prefetch(&adapter->used_numbers[number / 64]);
    } else if (step == 2) {
        weft_prefetch_all(slot->qp, sizeof *slot->qp);
    } else {
        __builtin_prefetch(slot->qp->requester.first);
        __builtin_prefetch(slot->qp->responder.replies.tqh_last);
    }
}

/* Only for the first class, and the first group of lanes. */
static inline G_ALWAYS_INLINE void foresee_sending(const WeftAdapter *adapter, unsigned step)
{
    const WeftRdmaTurn *turn = weft_rdma_first_turn(adapter, WEFT_RDMA_READY_DATA);
    const WeftSender *sender =
        &adapter->transport->senders[(size_t)adapter->host * adapter->plan->class_count];
    const WeftMessageSource *source = adapter->transport->sources;
    if (turn && step == 1) {
        weft_prefetch_all(G_STRUCT_MEMBER_P(turn, -G_STRUCT_OFFSET(WeftQp, requester.turn)),
                          offsetof(WeftQp, responder.reply_count));
    } else if (turn) {
        __builtin_prefetch(weft_rdma_qp_of(turn)->requester.current);
    } else if (step == 1) {
        weft_prefetch(sender, sizeof *sender);
        if (source->foresee)
            source->foresee(source->context, adapter->host);
    } else if (step == 2 && sender->unsent_bytes > 0) {
        uint32_t number = weft_rdma_number_for(adapter->plan, 0, sender->message.destination);
        foresee_connection(adapter, number, 1);
        __builtin_prefetch(&adapter->used_numbers[number / 64]);
    }
}

/* Where every packet has an ACK, many wait for a busy or paused port. */
static inline G_ALWAYS_INLINE void foresee_answering(const WeftAdapter *adapter, unsigned step)
{
    const WeftRdmaTurn *turn = weft_rdma_first_turn(adapter, WEFT_RDMA_READY_BARE);
    if (turn && step == 1)
        weft_prefetch_all(G_STRUCT_MEMBER_P(turn, -G_STRUCT_OFFSET(WeftQp, responder.turn)),
                          offsetof(WeftQp, responder.reply_count));
    else if (turn)
        __builtin_prefetch(TAILQ_FIRST(&weft_rdma_qp_of(turn)->responder.replies));
}

static inline G_ALWAYS_INLINE void take_step(const WeftRdma *rdma, const WeftHostCall *calls,
                                             size_t count, unsigned step)
{
    const WeftRdmaPlan *plan = rdma->plan;
    for (const WeftHostCall *call = calls; call < calls + count && call->packet; call++) {
        const WeftRdmaHeader *header = weft_rdma_header(plan, call->packet);
        foresee_connection(weft_rdma_adapter(rdma, call->host),
                           weft_rdma_number_for(plan, header->traffic_class, call->packet->source) +
                               header->pair_index,
                           step);
    }
    for (const WeftHostCall *call = calls + count; step < 3 && call > calls && !call[-1].packet;
         call--)
        foresee_sending(weft_rdma_adapter(rdma, call[-1].host), step);
    for (size_t i = 0; step < 3 && plan->packets_to_an_ack == 1 && i < count; i++)
        foresee_answering(weft_rdma_adapter(rdma, calls[i].host), step);
}

/* The queue pair that a call will use, if it is awake. */
static const WeftQp *likely_qp(const WeftRdma *rdma, WeftHostCall call)
{
    const WeftAdapter *adapter = weft_rdma_adapter(rdma, call.host);
    if (!call.packet) {
        const WeftRdmaTurn *turn = weft_rdma_first_turn(adapter, WEFT_RDMA_READY_DATA);
        return turn ? weft_rdma_qp_of(turn) : NULL;
    }
    const WeftRdmaHeader *header = weft_rdma_header(rdma->plan, call.packet);
    return weft_rdma_find_qp(
        adapter, weft_rdma_number_for(rdma->plan, header->traffic_class, call.packet->source) +
                     header->pair_index);
}

static void foresee_recovery(const WeftRdma *rdma, const WeftHostCall *calls, size_t count)
{
    const WeftRdmaPlan *plan = rdma->plan;
    const WeftQp *qps[WEFT_LOOKAHEAD_EVENTS];
    const WeftRdmaHeader *headers[WEFT_LOOKAHEAD_EVENTS];
    for (size_t i = 0; i < count; i++) {
        qps[i] = likely_qp(rdma, calls[i]);
        headers[i] = calls[i].packet ? weft_rdma_header(plan, calls[i].packet) : NULL;
        if (!qps[i])
            continue;
        plan->recovery->foresee(qps[i], headers[i], false);
        if (plan->congestion && qps[i]->pacing && (!headers[i] || headers[i]->is_bare))
            weft_prefetch_all(qps[i]->pacing,
                              sizeof(WeftRdmaPacing) + plan->congestion->state_bytes);
    }
    for (size_t i = 0; i < count; i++)
        if (qps[i])
            plan->recovery->foresee(qps[i], headers[i], true);
}

/* Every host's tasks will catch up, which needs what wake_ps reads. Only some will be asked. */
static void foresee_tasks(const WeftRdma *rdma, const WeftHostCall *calls, size_t count)
{
    const WeftMessageSource *source = rdma->transport->sources;
    WeftVisit visits[WEFT_LOOKAHEAD_EVENTS];
    size_t visit_count = 0;
    for (size_t i = 0; i < count; i++) {
        source->wake_ps(source->context, calls[i].host);
        visits[visit_count] = (WeftVisit){ .host = calls[i].host };
        visit_count += weft_rdma_adapter(rdma, calls[i].host)->asking_ps == 0;
    }
    for (size_t i = 0; i < visit_count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it grows by 0 or 1.
        weft_prefetch(&rdma->transport->senders[(size_t)visits[i].host * rdma->plan->class_count],
                      sizeof(WeftSender));
    source->foresee_visits(source->context, visits, visit_count);
}

void weft_rdma_foresee_visits(void *context, const WeftHostCall *calls, size_t count)
{
    const WeftRdma *rdma = context;
    /* Those with packets go first, so that the steps' branches can be predicted. */
    WeftHostCall sorted[WEFT_LOOKAHEAD_EVENTS];
    for (size_t i = 0, front = 0, back = count - 1; i < count; i++) {
        weft_prefetch_all(weft_rdma_adapter(rdma, calls[i].host),
                          sizeof(WeftAdapter) + WEFT_CACHE_LINE_BYTES);
        sorted[front] = sorted[back] = calls[i];
        front += calls[i].packet != NULL;
        back -= calls[i].packet == NULL;
    }
    if (rdma->transport->sources->foresee_visits && rdma->transport->sources->wake_ps)
        foresee_tasks(rdma, calls, count);
    take_step(rdma, sorted, count, 1);
    take_step(rdma, sorted, count, 2);
    take_step(rdma, sorted, count, 3);
    if (rdma->plan->recovery->foresee)
        foresee_recovery(rdma, sorted, count);
}
