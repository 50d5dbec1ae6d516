#include "machines/infiniband/adapter/queue_pair.h"

#include "base/random.h"
#include "machines/infiniband/adapter/pacing.h"
#include "machines/infiniband/adapter/requester.h"
#include "machines/infiniband/link.h"

enum {
    FIRST_SLOT_COUNT = 8,
};

/* A GHashTable would need a second allocation for each of the hosts x hosts connections. */
static WeftIbSlot *slot_for(const WeftIbAdapter *adapter, uint32_t number)
{
    uint32_t mask = adapter->slot_count - 1, at = number & mask;
    while (adapter->slots[at].number && adapter->slots[at].number != number)
        at = (at + 1) & mask;
    return &adapter->slots[at];
}

/* Numbers below the count of slots never collide, so a table of only those may fill up. */
static bool is_crowded(const WeftIbAdapter *adapter)
{
    uint32_t end = weft_ib_number_for(adapter->plan, adapter->plan->adapters->class_count, 0);
    return adapter->used_slots >= adapter->slot_count / 4 * 3 &&
           (end > adapter->slot_count || adapter->program_qp_count > 0);
}

static void grow_slots(WeftIbAdapter *adapter)
{
    g_autofree WeftIbSlot *old = adapter->slots;
    uint32_t old_count = adapter->slot_count;
    adapter->slot_count = MAX(2 * old_count, FIRST_SLOT_COUNT);
    adapter->slots = g_new0(WeftIbSlot, adapter->slot_count);
    for (uint32_t i = 0; i < old_count; i++)
        if (old[i].number)
            *slot_for(adapter, old[i].number) = old[i];
}

WeftIbQp *weft_ib_find_qp(const WeftIbAdapter *adapter, uint32_t number)
{
    const WeftIbSlot *slot = adapter->slots ? slot_for(adapter, number) : NULL;
    return slot && slot->is_awake ? slot->qp : NULL;
}

void weft_ib_start_psns(WeftIbQp *qp, uint32_t posted_psn, uint32_t expected_psn)
{
    WeftIbRequester *requester = &qp->requester;
    requester->acked_psn = requester->sent_psn = requester->asked_psn = requester->fresh_psn =
        requester->posted_psn = posted_psn;
    qp->responder.expected_psn = expected_psn;
}

WeftIbQp *weft_ib_open_qp(WeftIbAdapter *adapter, uint32_t number, const WeftIbProfile *profile,
                          uint32_t peer, uint32_t peer_number)
{
    if (is_crowded(adapter))
        grow_slots(adapter);
    WeftIbSlot *slot = slot_for(adapter, number);
    if (slot->is_awake)
        return slot->qp;
    adapter->used_slots += !slot->number;
    const WeftIbPlan *plan = adapter->plan;
    uint32_t host = adapter->host;
    WeftIbQp *qp = g_new(WeftIbQp, 1);
    *qp = (WeftIbQp){
        .profile = profile,
        .host = host,
        .number = number,
        .peer = peer,
        .peer_number = peer_number,
        .salt = weft_ib_qp_salt(plan, host, number),
        .pkey = weft_ib_pkey_of(plan, host, profile->traffic_class),
        .vl = (uint8_t)weft_ib_vl_of(plan, weft_host_port(plan->fabric, host),
                                     profile->attributes.sl),
        .requester = { .turn.link.data = qp, .timer_link.data = qp },
        .responder = { .turn.link.data = qp, .msn = slot->msn },
    };
    weft_ib_start_psns(qp, slot->posted_psn, slot->expected_psn);
    *slot = (WeftIbSlot){ .number = number, .is_awake = true, .qp = qp };
    return qp;
}

void weft_ib_leave_queue(WeftIbAdapter *adapter, WeftIbTurn *turn)
{
    if (!turn->queue)
        return;
    adapter->ready_count -= turn->queue != &adapter->waiting;
    g_queue_unlink(turn->queue, &turn->link);
    turn->queue = NULL;
}

static void join_queue(WeftIbAdapter *adapter, WeftIbTurn *turn, GQueue *queue)
{
    if (turn->queue == queue)
        return;
    weft_ib_leave_queue(adapter, turn);
    turn->queue = queue;
    if (queue == &adapter->waiting) {
        GList *before = queue->tail;
        while (before && ((WeftIbTurn *)before)->ready_ps > turn->ready_ps)
            before = before->prev;
        g_queue_insert_after_link(queue, before, &turn->link);
    } else if (queue) {
        g_queue_push_tail_link(queue, &turn->link);
        adapter->ready_count++;
    }
}

/* A turn with nothing to send still waits out its delay, which sleep would forget. */
static GQueue *queue_for_data(WeftIbAdapter *adapter, const WeftIbQp *qp, const WeftIbTurn *turn,
                              bool has_data)
{
    if (turn->ready_ps > adapter->now_ps)
        return &adapter->waiting;
    return has_data ? &adapter->ready[2 * qp->vl + 1] : NULL;
}

static bool may_sleep(const WeftIbAdapter *adapter, WeftIbQp *qp)
{
    const WeftIbResponder *responder = &qp->responder;
    return !qp->requester.first && !qp->requester.turn.queue && !responder->turn.queue &&
           !responder->is_in_message && !responder->has_naked && !responder->holds_receive &&
           !responder->atomics && !qp->early && !qp->has_failed && weft_ib_ccti(adapter, qp) == 0 &&
           qp->number < weft_ib_number_for(adapter->plan, adapter->plan->adapters->class_count, 0);
}

void weft_ib_settle(WeftIbAdapter *adapter, WeftIbQp *qp)
{
    WeftIbTurn *asking = &qp->requester.turn, *answering = &qp->responder.turn;
    const WeftIbReply *reply = (WeftIbReply *)qp->responder.replies.head;
    if (adapter->measured == asking)
        adapter->measured = NULL;
    join_queue(adapter, answering,
               reply && reply->operation != WEFT_IB_READ_REQUEST
                   ? &adapter->ready[2 * (size_t)qp->vl]
                   : queue_for_data(adapter, qp, answering, reply != NULL));
    join_queue(adapter, asking, queue_for_data(adapter, qp, asking, weft_ib_may_request(qp)));
    if (!may_sleep(adapter, qp))
        return;
    *slot_for(adapter, qp->number) = (WeftIbSlot){ .number = qp->number,
                                                   .msn = qp->responder.msn & WEFT_IB_PSN_MASK,
                                                   .posted_psn = qp->requester.posted_psn,
                                                   .expected_psn = qp->responder.expected_psn };
    g_free(qp);
}

static void free_qp(WeftIbQp *qp)
{
    for (WeftIbWork *work = qp->requester.first, *next; work; work = next) {
        next = work->next;
        g_free(work);
    }
    while (qp->responder.replies.head)
        g_free(g_queue_pop_head_link(&qp->responder.replies));
    for (size_t side = 0; qp->early && side < 2; side++)
        g_queue_clear_full(&qp->early[side], g_free);
    if (qp->queues)
        g_queue_clear_full(&qp->queues->receives, g_free);
    g_free(qp->early);
    g_free(qp->queues);
    g_free(qp->responder.atomics);
    g_free(qp);
}

void weft_ib_free_qps(WeftIbAdapter *adapter)
{
    for (uint32_t i = 0; i < adapter->slot_count; i++)
        if (adapter->slots[i].is_awake)
            free_qp(adapter->slots[i].qp);
    g_free(adapter->slots);
}

void weft_ib_complete(const WeftIbAdapter *adapter, WeftIbCq *cq, WeftIbCompletion completion)
{
    completion.time_ps = adapter->now_ps;
    g_queue_push_tail(&cq->completions, g_memdup2(&completion, sizeof completion));
}

void weft_ib_count_loss(const WeftIbAdapter *adapter, const WeftPacket *packet)
{
    const WeftIbHeader *header = weft_ib_header(packet);
    WeftTransportCounts *counts = weft_ib_counts(adapter, header->traffic_class);
    counts->last_loss_ps = MAX(counts->last_loss_ps, adapter->now_ps);
    if (weft_packet_extra(packet)->is_ack)
        return;
    uint64_t receivers = 1u + header->more_receivers;
    counts->lost_packets += receivers;
    unsigned service = header->opcode & WEFT_IB_SERVICE_MASK;
    if (service == WEFT_IB_UC || service == WEFT_IB_UD)
        counts->forsaken_bytes += receivers * header->payload_bytes;
    counts->lost_messages += service == WEFT_IB_UD ? receivers : 0;
    counts->untraced_losses += service == WEFT_IB_UC;
}

void weft_ib_discard(WeftIbAdapter *adapter, const WeftPacket *packet)
{
    adapter->counts.discarded += !weft_packet_extra(packet)->is_ack;
    weft_ib_count_loss(adapter, packet);
}
