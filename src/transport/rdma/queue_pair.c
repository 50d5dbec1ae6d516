#include "transport/rdma/queue_pair.h"

#include "base/random.h"
#include "transport/rdma/requester.h"

enum {
    FIRST_SLOT_COUNT = 8,
};

/* A GHashTable would need a second allocation for each of the hosts x hosts connections. */
static WeftRdmaSlot *slot_for(const WeftAdapter *adapter, uint32_t number)
{
    uint32_t mask = adapter->slot_count - 1, at = number & mask;
    while (adapter->slots[at].number && adapter->slots[at].number != number)
        at = (at + 1) & mask;
    return &adapter->slots[at];
}

/* Numbers below the count of slots never collide, so a table of only those may fill up. */
static bool is_crowded(const WeftAdapter *adapter)
{
    uint32_t end = weft_rdma_number_for(adapter->plan, adapter->plan->class_count, 0);
    return adapter->used_slots >= adapter->slot_count / 4 * 3 &&
           (end > adapter->slot_count || adapter->program_qp_count > 0);
}

static void grow_slots(WeftAdapter *adapter)
{
    g_autofree WeftRdmaSlot *old = adapter->slots;
    uint32_t old_count = adapter->slot_count;
    adapter->slot_count = MAX(2 * old_count, FIRST_SLOT_COUNT);
    adapter->slots = g_new0(WeftRdmaSlot, adapter->slot_count);
    for (uint32_t i = 0; i < old_count; i++)
        if (old[i].number)
            *slot_for(adapter, old[i].number) = old[i];
}

WeftQp *weft_rdma_find_qp(const WeftAdapter *adapter, uint32_t number)
{
    const WeftRdmaSlot *slot = adapter->slots ? slot_for(adapter, number) : NULL;
    return slot && slot->is_awake ? slot->qp : NULL;
}

void weft_rdma_start_psns(WeftQp *qp, uint32_t posted_psn, uint32_t expected_psn)
{
    WeftRdmaRequester *requester = &qp->requester;
    requester->acked_psn = requester->sent_psn = requester->asked_psn = requester->fresh_psn =
        requester->posted_psn = posted_psn;
    qp->responder.expected_psn = expected_psn;
}

WeftQp *weft_rdma_open_qp(WeftAdapter *adapter, uint32_t number, const WeftRdmaProfile *profile,
                          uint32_t peer, uint32_t peer_number)
{
    if (is_crowded(adapter))
        grow_slots(adapter);
    WeftRdmaSlot *slot = slot_for(adapter, number);
    if (slot->is_awake)
        return slot->qp;
    if (!slot->number)
        adapter->counts.queue_pairs = ++adapter->used_slots;
    const WeftRdmaPlan *plan = adapter->plan;
    uint32_t host = adapter->host;
    WeftQp *qp = g_new(WeftQp, 1);
    *qp = (WeftQp){
        .profile = profile,
        .host = host,
        .number = number,
        .peer = peer,
        .peer_number = peer_number,
        .salt = weft_rdma_qp_salt(plan, host, number),
        .requester = { .turn.link.data = qp, .timer_link.data = qp },
        .responder = { .turn.link.data = qp, .msn = slot->msn },
    };
    plan->link.bind(plan->link.context, qp);
    weft_rdma_start_psns(qp, slot->posted_psn, slot->expected_psn);
    *slot = (WeftRdmaSlot){ .number = number, .is_awake = true, .qp = qp };
    return qp;
}

void weft_rdma_leave_queue(WeftAdapter *adapter, WeftRdmaTurn *turn)
{
    if (!turn->queue)
        return;
    adapter->ready_count -= turn->queue != &adapter->waiting;
    g_queue_unlink(turn->queue, &turn->link);
    turn->queue = NULL;
}

static void join_queue(WeftAdapter *adapter, WeftRdmaTurn *turn, GQueue *queue)
{
    if (turn->queue == queue)
        return;
    weft_rdma_leave_queue(adapter, turn);
    turn->queue = queue;
    if (queue == &adapter->waiting) {
        GList *before = queue->tail;
        while (before && ((WeftRdmaTurn *)before)->ready_ps > turn->ready_ps)
            before = before->prev;
        g_queue_insert_after_link(queue, before, &turn->link);
    } else if (queue) {
        g_queue_push_tail_link(queue, &turn->link);
        adapter->ready_count++;
    }
}

/* A turn with nothing to send still waits out its delay, which sleep would forget. */
static GQueue *queue_for_data(WeftAdapter *adapter, const WeftQp *qp, const WeftRdmaTurn *turn,
                              bool has_data)
{
    if (turn->ready_ps > adapter->now_ps)
        return &adapter->waiting;
    return has_data ? &adapter->ready[2 * qp->lane_group + 1] : NULL;
}

static bool may_sleep(const WeftAdapter *adapter, WeftQp *qp)
{
    const WeftRdmaResponder *responder = &qp->responder;
    return !qp->requester.first && !qp->requester.turn.queue && !responder->turn.queue &&
           !responder->is_in_message && !responder->has_naked && !responder->holds_receive &&
           !responder->atomics && !qp->early && !qp->has_failed &&
           (!qp->congestion ||
            adapter->plan->congestion->has_recovered(weft_rdma_throttle(adapter, qp))) &&
           qp->number < weft_rdma_number_for(adapter->plan, adapter->plan->class_count, 0);
}

void weft_rdma_settle(WeftAdapter *adapter, WeftQp *qp)
{
    WeftRdmaTurn *asking = &qp->requester.turn, *answering = &qp->responder.turn;
    const WeftRdmaReply *reply = (WeftRdmaReply *)qp->responder.replies.head;
    if (adapter->measured == asking)
        adapter->measured = NULL;
    join_queue(adapter, answering,
               reply && reply->operation != WEFT_RDMA_READ_REQUEST
                   ? &adapter->ready[2 * (size_t)qp->lane_group]
                   : queue_for_data(adapter, qp, answering, reply != NULL));
    join_queue(adapter, asking, queue_for_data(adapter, qp, asking, weft_rdma_may_request(qp)));
    if (!may_sleep(adapter, qp))
        return;
    *slot_for(adapter, qp->number) = (WeftRdmaSlot){ .number = qp->number,
                                                     .msn = qp->responder.msn & WEFT_RDMA_PSN_MASK,
                                                     .posted_psn = qp->requester.posted_psn,
                                                     .expected_psn = qp->responder.expected_psn };
    g_clear_pointer(&qp->congestion, g_free);
    g_free(qp);
}

static void free_qp(WeftQp *qp)
{
    for (WeftRdmaWork *work = qp->requester.first, *next; work; work = next) {
        next = work->next;
        g_free(work);
    }
    while (qp->responder.replies.head)
        g_free(g_queue_pop_head_link(&qp->responder.replies));
    for (size_t side = 0; qp->early && side < 2; side++)
        g_queue_clear_full(&qp->early[side], g_free);
    if (qp->queues)
        g_queue_clear_full(&qp->queues->receives, g_free);
    g_free(qp->congestion);
    g_free(qp->early);
    g_free(qp->queues);
    g_free(qp->responder.atomics);
    g_free(qp);
}

void weft_rdma_free_qps(WeftAdapter *adapter)
{
    for (uint32_t i = 0; i < adapter->slot_count; i++)
        if (adapter->slots[i].is_awake)
            free_qp(adapter->slots[i].qp);
    g_free(adapter->slots);
}

void weft_rdma_complete(const WeftAdapter *adapter, WeftCq *cq, WeftRdmaCompletion completion)
{
    completion.time_ps = adapter->now_ps;
    g_queue_push_tail(&cq->completions, g_memdup2(&completion, sizeof completion));
}

void weft_rdma_count_loss(const WeftAdapter *adapter, const WeftPacket *packet)
{
    const WeftRdmaHeader *header = weft_rdma_header(packet);
    WeftTransportCounts *counts = weft_rdma_counts(adapter, header->traffic_class);
    counts->last_loss_ps = MAX(counts->last_loss_ps, adapter->now_ps);
    if (weft_packet_extra(packet)->is_ack)
        return;
    uint64_t receivers = 1u + header->more_receivers;
    counts->lost_packets += receivers;
    unsigned service = header->opcode & WEFT_RDMA_SERVICE_MASK;
    if (service == WEFT_RDMA_UC || service == WEFT_RDMA_UD)
        counts->forsaken_bytes += receivers * header->payload_bytes;
    counts->lost_messages += service == WEFT_RDMA_UD ? receivers : 0;
    counts->untraced_losses += service == WEFT_RDMA_UC;
}

void weft_rdma_discard(WeftAdapter *adapter, const WeftPacket *packet)
{
    adapter->counts.discarded += !weft_packet_extra(packet)->is_ack;
    weft_rdma_count_loss(adapter, packet);
}
