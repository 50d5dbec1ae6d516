#include "transport/rdma/requester.h"
#include "transport/rdma/responder.h"

enum {
    /* Once so many have overtaken a packet, it is taken for lost. */
    MOST_EARLY_PACKETS = 4096,
};

static bool take(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet, bool is_response)
{
    return is_response ? weft_rdma_take_response(adapter, qp, packet)
                       : weft_rdma_take_request(adapter, qp, packet);
}

/* Keeps a copy, in the order of PSNs. False if there is no room, or it has one already. */
static bool hold(WeftQp *qp, const WeftPacket *packet, bool is_response)
{
    if (!qp->early)
        qp->early = g_new0(GQueue, 2);
    GQueue *early = &qp->early[is_response];
    if (early->length == MOST_EARLY_PACKETS)
        return false;
    uint32_t psn = weft_rdma_header(packet)->psn;
    GList *before = early->tail;
    for (; before; before = before->prev) {
        uint32_t other = weft_rdma_widen_psn(weft_rdma_header(before->data)->psn, psn);
        if (other == psn && !weft_packet_extra(packet)->is_ack)
            return false;
        if (!weft_rdma_is_before(psn, other))
            break;
    }
    g_queue_insert_after(early, before, g_memdup2(packet, WEFT_RDMA_PACKET_BYTES));
    return true;
}

static void release(WeftAdapter *adapter, WeftQp *qp, bool is_response)
{
    GQueue *early = &qp->early[is_response];
    while (early->head && take(adapter, qp, early->head->data, is_response))
        g_free(g_queue_pop_head(early));
    if (!qp->early[0].head && !qp->early[1].head)
        g_clear_pointer(&qp->early, g_free);
}

static void put_in_order(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet)
{
    unsigned operation = weft_rdma_header(packet)->opcode & ~(unsigned)WEFT_RDMA_SERVICE_MASK;
    bool is_response =
        operation >= WEFT_RDMA_READ_RESPONSE_FIRST && operation <= WEFT_RDMA_ATOMIC_ACK;
    if (take(adapter, qp, packet, is_response)) {
        if (qp->early)
            release(adapter, qp, is_response);
    } else if (adapter->plan->reorders && hold(qp, packet, is_response)) {
        adapter->counts.out_of_order++;
    } else if (is_response) {
        weft_rdma_miss_response(adapter, qp, packet);
    } else {
        weft_rdma_miss_request(adapter, qp, packet);
    }
}

/* A queue pair takes only packets of its own service. */
static bool is_meant_for(const WeftQp *qp, const WeftPacket *packet)
{
    const WeftRdmaHeader *header = weft_rdma_header(packet);
    if (header->opcode == WEFT_RDMA_CNP)
        return true;
    WeftQpType type = header->is_raw ? WEFT_RDMA_QP_RAW : header->opcode / WEFT_RDMA_UC;
    return type == weft_rdma_type(qp);
}

static WeftQp *find_recipient(WeftAdapter *adapter, const WeftPacket *packet)
{
    const WeftRdmaHeader *header = weft_rdma_header(packet);
    const WeftRdmaPlan *plan = adapter->plan;
    bool is_rd = (header->opcode & WEFT_RDMA_SERVICE_MASK) == WEFT_RDMA_RD;
    uint32_t number = is_rd ? header->extended.ee_context : header->destination_qp;
    if (number < weft_rdma_number_for(plan, plan->class_count, 0) ||
        number == WEFT_RDMA_MULTICAST_QP) {
        const WeftRdmaProfile *profile = &plan->profiles[header->traffic_class];
        uint32_t peer =
            weft_rdma_is_datagram(profile->attributes.type) ? adapter->host : packet->source;
        return weft_rdma_open_connection(adapter, header->traffic_class, profile, peer);
    }
    WeftQp *qp = weft_rdma_find_qp(adapter, number);
    if (!qp && is_rd) {
        const WeftQp *target = weft_rdma_find_qp(adapter, header->destination_qp);
        if (target && target->queues && is_meant_for(target, packet))
            qp = weft_rdma_open_connection(adapter, plan->class_count, target->profile,
                                           packet->source);
    }
    return qp && is_meant_for(qp, packet) ? qp : NULL;
}

static void take_becn(WeftAdapter *adapter, WeftQp *qp)
{
    const WeftCongestionControl *control = adapter->plan->congestion;
    if (!qp->congestion)
        qp->congestion = g_malloc0(control->state_bytes);
    control->notice(weft_rdma_throttle(adapter, qp));
    adapter->counts.becns++;
}

void weft_rdma_arrive(WeftAdapter *adapter, const WeftPacket *packet)
{
    const WeftRdmaHeader *header = weft_rdma_header(packet);
    WeftQp *qp = find_recipient(adapter, packet);
    if (!qp) {
        weft_rdma_discard(adapter, packet);
        return;
    }
    if (header->becn)
        take_becn(adapter, qp);
    if (header->opcode != WEFT_RDMA_CNP)
        put_in_order(adapter, qp, packet);
    if (header->fecn && !header->is_raw && !weft_packet_extra(packet)->is_ack &&
        header->destination_qp != WEFT_RDMA_MULTICAST_QP)
        weft_rdma_echo_fecn(adapter, qp, packet);
    weft_rdma_settle(adapter, qp);
}
