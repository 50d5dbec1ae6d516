#include "machines/infiniband/adapter/arrivals.h"

#include "machines/infiniband/adapter/pacing.h"
#include "machines/infiniband/adapter/requester.h"
#include "machines/infiniband/adapter/responder.h"

enum {
    /* Once so many have overtaken a packet, it is taken for lost. */
    MOST_EARLY_PACKETS = 4096,
};

static bool take(WeftIbAdapter *adapter, WeftIbQp *qp, const WeftPacket *packet, bool is_response)
{
    return is_response ? weft_ib_take_response(adapter, qp, packet)
                       : weft_ib_take_request(adapter, qp, packet);
}

/* Keeps a copy, in the order of PSNs. False if there is no room, or it has one already. */
static bool hold(WeftIbQp *qp, const WeftPacket *packet, bool is_response)
{
    if (!qp->early)
        qp->early = g_new0(GQueue, 2);
    GQueue *early = &qp->early[is_response];
    if (early->length == MOST_EARLY_PACKETS)
        return false;
    uint32_t psn = weft_ib_header(packet)->psn;
    GList *before = early->tail;
    for (; before; before = before->prev) {
        uint32_t other = weft_ib_widen_psn(weft_ib_header(before->data)->psn, psn);
        if (other == psn && !weft_packet_extra(packet)->is_ack)
            return false;
        if (!weft_ib_is_before(psn, other))
            break;
    }
    g_queue_insert_after(early, before, g_memdup2(packet, WEFT_IB_PACKET_BYTES));
    return true;
}

static void release(WeftIbAdapter *adapter, WeftIbQp *qp, bool is_response)
{
    GQueue *early = &qp->early[is_response];
    while (early->head && take(adapter, qp, early->head->data, is_response))
        g_free(g_queue_pop_head(early));
    if (!qp->early[0].head && !qp->early[1].head)
        g_clear_pointer(&qp->early, g_free);
}

static void put_in_order(WeftIbAdapter *adapter, WeftIbQp *qp, const WeftPacket *packet)
{
    unsigned operation = weft_ib_header(packet)->opcode & ~(unsigned)WEFT_IB_SERVICE_MASK;
    bool is_response = operation >= WEFT_IB_READ_RESPONSE_FIRST && operation <= WEFT_IB_ATOMIC_ACK;
    if (take(adapter, qp, packet, is_response)) {
        if (qp->early)
            release(adapter, qp, is_response);
    } else if (adapter->plan->adapters->reorders && hold(qp, packet, is_response)) {
        adapter->counts.out_of_order++;
    } else if (is_response) {
        weft_ib_miss_response(adapter, qp, packet);
    } else {
        weft_ib_miss_request(adapter, qp, packet);
    }
}

/* A queue pair takes only packets of its own service. */
static bool is_meant_for(const WeftIbQp *qp, const WeftPacket *packet)
{
    const WeftIbHeader *header = weft_ib_header(packet);
    if (header->opcode == WEFT_IB_CNP)
        return true;
    WeftIbQpType type = header->is_raw ? WEFT_IB_QP_RAW : header->opcode / WEFT_IB_UC;
    return type == weft_ib_type(qp);
}

static WeftIbQp *find_recipient(WeftIbAdapter *adapter, const WeftPacket *packet)
{
    const WeftIbHeader *header = weft_ib_header(packet);
    const WeftIbAdapterPlan *plan = adapter->plan->adapters;
    bool is_rd = (header->opcode & WEFT_IB_SERVICE_MASK) == WEFT_IB_RD;
    uint32_t number = is_rd ? header->extended.ee_context : header->destination_qp;
    if (number < weft_ib_number_for(adapter->plan, plan->class_count, 0) ||
        number == WEFT_IB_MULTICAST_QP) {
        const WeftIbProfile *profile = &plan->profiles[header->traffic_class];
        uint32_t peer =
            weft_ib_is_datagram(profile->attributes.type) ? adapter->host : packet->source;
        return weft_ib_open_connection(adapter, header->traffic_class, profile, peer);
    }
    WeftIbQp *qp = weft_ib_find_qp(adapter, number);
    if (!qp && is_rd) {
        const WeftIbQp *target = weft_ib_find_qp(adapter, header->destination_qp);
        if (target && target->queues && is_meant_for(target, packet))
            qp = weft_ib_open_connection(adapter, plan->class_count, target->profile,
                                         packet->source);
    }
    return qp && is_meant_for(qp, packet) ? qp : NULL;
}

void weft_ib_arrive(WeftIbAdapter *adapter, const WeftPacket *packet)
{
    const WeftIbHeader *header = weft_ib_header(packet);
    WeftIbQp *qp = find_recipient(adapter, packet);
    if (!qp) {
        weft_ib_discard(adapter, packet);
        return;
    }
    if (header->becn)
        weft_ib_take_becn(adapter, qp);
    if (header->opcode != WEFT_IB_CNP)
        put_in_order(adapter, qp, packet);
    if (header->fecn && !header->is_raw && !weft_packet_extra(packet)->is_ack &&
        header->destination_qp != WEFT_IB_MULTICAST_QP)
        weft_ib_echo_fecn(adapter, qp, packet);
    weft_ib_settle(adapter, qp);
}
