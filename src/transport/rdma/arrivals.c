#include "transport/rdma/connections.h"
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

static size_t packet_bytes(const WeftAdapter *adapter)
{
    if (adapter->plan->has_long_packets)
        return WEFT_RDMA_LONG_PACKET_BYTES;
    return sizeof(WeftPacket) + (adapter->transport->has_envelopes ? sizeof(WeftPacketExtra) : 0);
}

/* Keeps a copy, in the order of PSNs. False if there is no room, or it has one already. */
static bool hold(const WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet, bool is_response)
{
    if (!qp->early)
        qp->early = g_new0(GQueue, 2);
    GQueue *early = &qp->early[is_response];
    if (early->length == MOST_EARLY_PACKETS)
        return false;
    const WeftRdmaHeader *header = weft_rdma_header(adapter->plan, packet);
    uint32_t psn = header->psn;
    GList *before = early->tail;
    for (; before; before = before->prev) {
        uint32_t other =
            weft_rdma_widen_psn(weft_rdma_header(adapter->plan, before->data)->psn, psn);
        if (other == psn && !header->is_bare)
            return false;
        if (!weft_rdma_is_before(psn, other))
            break;
    }
    g_queue_insert_after(early, before, g_memdup2(packet, packet_bytes(adapter)));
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
    bool is_response =
        weft_rdma_is_response(weft_rdma_operation(weft_rdma_header(adapter->plan, packet)));
    if (take(adapter, qp, packet, is_response)) {
        if (qp->early)
            release(adapter, qp, is_response);
    } else if (adapter->plan->reorders && hold(adapter, qp, packet, is_response)) {
        adapter->commons->counts.out_of_order++;
    } else if (is_response) {
        weft_rdma_miss_response(adapter, qp, packet);
    } else {
        weft_rdma_miss_request(adapter, qp, packet);
    }
}

/* A queue pair takes only packets of its own service. */
static bool is_meant_for(const WeftQp *qp, const WeftRdmaHeader *header)
{
    if (header->opcode == WEFT_RDMA_CNP)
        return true;
    WeftQpType type = header->is_raw ? WEFT_RDMA_QP_RAW : header->opcode / WEFT_RDMA_UC;
    return type == weft_rdma_type(qp);
}

static WeftQp *find_recipient(WeftAdapter *adapter, const WeftPacket *packet)
{
    const WeftRdmaHeader *header = weft_rdma_header(adapter->plan, packet);
    const WeftRdmaPlan *plan = adapter->plan;
    const WeftRdmaDetails *details = weft_rdma_details(plan, packet);
    bool is_rd = (header->opcode & WEFT_RDMA_SERVICE_MASK) == WEFT_RDMA_RD;
    uint32_t number = WEFT_RDMA_FIRST_QP; /* a short packet is a scenario's */
    if (details)
        number = is_rd ? details->extended.ee_context : details->destination_qp;
    if (weft_rdma_is_scenarios(plan, number) || number == WEFT_RDMA_MULTICAST_QP) {
        const WeftRdmaProfile *profile = &plan->profiles[header->traffic_class];
        uint32_t peer =
            weft_rdma_is_datagram(profile->attributes.type) ? adapter->host : packet->source;
        return weft_rdma_open_connection(adapter, header->traffic_class, profile, peer,
                                         header->pair_index);
    }
    WeftQp *qp = weft_rdma_find_qp(adapter, number);
    if (!qp && is_rd) {
        const WeftQp *target = weft_rdma_find_qp(adapter, details->destination_qp);
        if (target && target->queues && is_meant_for(target, header))
            qp = weft_rdma_open_connection(adapter, plan->class_count, target->profile,
                                           packet->source, 0);
    }
    return qp && is_meant_for(qp, header) ? qp : NULL;
}

void weft_rdma_arrive(WeftAdapter *adapter, const WeftPacket *packet)
{
    const WeftRdmaHeader *header = weft_rdma_header(adapter->plan, packet);
    WeftQp *qp = find_recipient(adapter, packet);
    if (!qp) {
        weft_rdma_discard(adapter, packet);
        return;
    }
    if (header->becn)
        weft_rdma_pace_notice(adapter, qp);
    if (header->opcode != WEFT_RDMA_CNP)
        put_in_order(adapter, qp, packet);
    const WeftRdmaDetails *details = weft_rdma_details(adapter->plan, packet);
    if ((header->fecn || packet->is_marked) && !header->is_raw && !header->is_bare &&
        !(details && details->destination_qp == WEFT_RDMA_MULTICAST_QP))
        weft_rdma_echo_fecn(adapter, qp, packet);
    weft_rdma_settle(adapter, qp);
}
