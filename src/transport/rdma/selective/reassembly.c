#include "transport/rdma/selective/reassembly.h"

#include "transport/rdma/responder.h"
#include "transport/rdma/selective/sack.h"
#include "transport/rdma/stripes.h"

enum {
    FIRST_CAPACITY = 16,
};

/* Of a packet that is not before the expected one. */
static bool is_early(const WeftReassembly *reassembly, uint32_t psn)
{
    return weft_rdma_is_before(psn, reassembly->end_psn) &&
           weft_placed_at(reassembly, psn)->has_arrived;
}

static void make_room(WeftReassembly *reassembly, uint32_t expected_psn, uint32_t psn)
{
    if (psn - expected_psn < reassembly->capacity)
        return;
    WeftReassembly old = *reassembly;
    reassembly->capacity = MAX(1u << g_bit_storage(psn - expected_psn), FIRST_CAPACITY);
    reassembly->ring = g_new0(WeftPlaced, reassembly->capacity);
    for (uint32_t at = expected_psn; at != old.end_psn; at++)
        *weft_placed_at(reassembly, at) = *weft_placed_at(&old, at);
    g_free(old.ring);
}

static void deliver(WeftAdapter *adapter, const WeftQp *qp, const WeftPlaced *last, uint64_t bytes)
{
    WeftMessage message = { .created_ps = last->created_ps,
                            .bytes = bytes,
                            .source = qp->peer,
                            .destination = adapter->host,
                            .traffic_class = qp->profile->traffic_class,
                            .envelope = last->envelope };
    if (!last->is_stripe || weft_rdma_join_stripe(adapter, qp, &message))
        weft_rdma_deliver(adapter, &message);
}

static void pass(WeftAdapter *adapter, WeftQp *qp, const WeftPlaced *placed)
{
    WeftRdmaResponder *responder = &qp->responder;
    responder->expected_psn++;
    responder->earlier_bytes += placed->payload_bytes;
    responder->msn += placed->is_last;
    if (!placed->is_last || placed->is_part)
        return;
    if (!placed->is_delivered)
        deliver(adapter, qp, placed, responder->earlier_bytes);
    responder->earlier_bytes = 0;
}

static void place_in_order(WeftAdapter *adapter, WeftQp *qp, const WeftPlaced *placed)
{
    WeftReassembly *reassembly = qp->responder.reassembly;
    pass(adapter, qp, placed);
    while (reassembly->early_count) {
        WeftPlaced *next = weft_placed_at(reassembly, qp->responder.expected_psn);
        if (!next->has_arrived)
            return;
        pass(adapter, qp, next);
        next->has_arrived = false;
        reassembly->early_count--;
    }
    reassembly->end_psn = qp->responder.expected_psn;
}

/* Joins the runs on either side of a packet, and delivers their message if that makes it whole. */
static void complete_early(WeftAdapter *adapter, WeftQp *qp, uint32_t psn)
{
    const WeftReassembly *reassembly = qp->responder.reassembly;
    const WeftPlaced *placed = weft_placed_at(reassembly, psn);
    uint32_t first_psn = psn, last_psn = psn;
    if (!placed->is_first && is_early(reassembly, psn - 1))
        first_psn -= 1u + weft_placed_at(reassembly, psn - 1)->run_packets;
    if (!placed->is_last && is_early(reassembly, psn + 1))
        last_psn += 1u + weft_placed_at(reassembly, psn + 1)->run_packets;
    WeftPlaced *first = weft_placed_at(reassembly, first_psn),
               *last = weft_placed_at(reassembly, last_psn);
    first->run_packets = last->run_packets = (uint16_t)(last_psn - first_psn);
    /* What follows so long a request may be the rest of its message. */
    bool may_follow_part = qp->responder.earlier_bytes > WEFT_RDMA_LARGEST_REQUEST_BYTES / 2;
    if (!first->is_first || !last->is_last || may_follow_part)
        return;
    last->is_delivered = true;
    deliver(adapter, qp, last,
            (uint64_t)last->run_packets * adapter->plan->mtu_bytes + last->payload_bytes);
}

static void place_early(WeftAdapter *adapter, WeftQp *qp, const WeftPlaced *placed, uint32_t psn)
{
    WeftReassembly *reassembly = qp->responder.reassembly;
    make_room(reassembly, qp->responder.expected_psn, psn);
    *weft_placed_at(reassembly, psn) = *placed;
    reassembly->early_count++;
    if (!weft_rdma_is_before(psn, reassembly->end_psn))
        reassembly->end_psn = psn + 1;
    adapter->commons->counts.out_of_order++;
    if (adapter->plan->selective.completes_in_any_order)
        complete_early(adapter, qp, psn);
}

static void store(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet, uint32_t psn)
{
    const WeftRdmaHeader *header = weft_rdma_header(adapter->plan, packet);
    WeftRdmaKind kind = weft_rdma_kind(header);
    WeftPlaced placed = { .has_arrived = true,
                          .is_first = kind.is_first,
                          .is_last = kind.is_last,
                          .is_part = header->is_part,
                          .is_stripe = header->is_stripe,
                          .payload_bytes = header->payload_bytes,
                          .created_ps = packet->created_ps };
    if (kind.is_last && adapter->transport->has_envelopes)
        placed.envelope = weft_packet_extra(packet)->envelope;
    WeftTransportCounts *counts = weft_rdma_counts(adapter, header->traffic_class);
    counts->valid_packets++;
    weft_count_payload(counts, header->payload_bytes, adapter->now_ps);
    if (psn == qp->responder.expected_psn)
        place_in_order(adapter, qp, &placed);
    else
        place_early(adapter, qp, &placed, psn);
}

/* Tells of the packets since the last ACK. `sack` has its cause. */
static void report(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet, WeftSack sack)
{
    WeftReassembly *reassembly = qp->responder.reassembly;
    uint32_t expected_psn = qp->responder.expected_psn, top_psn = reassembly->highest_psn;
    int reach = MIN((int32_t)(top_psn - expected_psn), WEFT_SACK_PACKETS);
    sack.top = top_psn % WEFT_SACK_PSNS;
    sack.is_negative = true;
    for (int back = 0; back < reach; back++)
        sack.arrived |= (uint32_t)is_early(reassembly, top_psn - (uint32_t)back) << back;
    WeftRdmaReply *reply =
        weft_rdma_add_reply(adapter, qp, packet, WEFT_RDMA_ACK, expected_psn - 1);
    reply->created_ps = sack.in_place_of_ps;
    reply->salt = packet->salt;
    reassembly->unreported_count = 0;
}

/* One ACK must be able to tell of them all. */
static void add_unreported(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet, uint32_t psn)
{
    WeftReassembly *reassembly = qp->responder.reassembly;
    if (reassembly->unreported_count &&
        ((int32_t)(psn - reassembly->lowest_psn) >= WEFT_SACK_PACKETS ||
         (int32_t)(reassembly->highest_psn - psn) >= WEFT_SACK_PACKETS)) {
        if (weft_rdma_is_before(reassembly->highest_psn, qp->responder.expected_psn))
            reassembly->lowest_psn = reassembly->highest_psn = psn;
        else
            report(adapter, qp, packet, (WeftSack){ .cause = WEFT_SACK_FOR_NONE });
    }
    bool is_alone = reassembly->unreported_count++ == 0;
    if (is_alone || weft_rdma_is_before(psn, reassembly->lowest_psn))
        reassembly->lowest_psn = psn;
    if (is_alone || weft_rdma_is_before(reassembly->highest_psn, psn))
        reassembly->highest_psn = psn;
}

static WeftReassembly *open_reassembly(WeftAdapter *adapter, WeftQp *qp)
{
    WeftRdmaResponder *responder = &qp->responder;
    if (!responder->reassembly) {
        responder->reassembly = weft_stock_take(&adapter->commons->receivers);
        *responder->reassembly = (WeftReassembly){ .end_psn = responder->expected_psn };
    }
    return responder->reassembly;
}

static void close_reassembly(WeftAdapter *adapter, WeftQp *qp)
{
    g_free(qp->responder.reassembly->ring);
    weft_stock_give_back(&adapter->commons->receivers, g_steal_pointer(&qp->responder.reassembly));
}

/* Counts or stores the packet. Returns whether the sender must hear of it at once. */
static bool take(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet, uint32_t psn)
{
    const WeftRdmaPlan *plan = adapter->plan;
    const WeftReassembly *reassembly = qp->responder.reassembly;
    if (packet->is_trimmed) {
        weft_rdma_count_loss(adapter, packet);
        return true;
    }
    if (weft_rdma_is_before(psn, qp->responder.expected_psn) || is_early(reassembly, psn)) {
        weft_rdma_counts(adapter, qp->profile->traffic_class)->duplicate_packets++;
        return true;
    }
    bool shows_loss =
        weft_rdma_is_before(reassembly->end_psn, psn) && weft_rdma_gaps_are_losses(plan);
    adapter->commons->counts.sequence_naks += shows_loss;
    store(adapter, qp, packet, psn);
    return shows_loss || (packet->is_marked && plan->congestion && !plan->congestion->notice);
}

void weft_rdma_place(WeftAdapter *adapter, WeftQp *qp, const WeftPacket *packet)
{
    const WeftRdmaHeader *header = weft_rdma_header(adapter->plan, packet);
    WeftReassembly *reassembly = open_reassembly(adapter, qp);
    uint32_t psn = weft_rdma_widen_psn(header->psn, qp->responder.expected_psn);
    /* A copy from long ago would be out of an ACK's reach. */
    if ((int32_t)(qp->responder.expected_psn - psn) > WEFT_RDMA_MOST_OPEN_PACKETS)
        psn = qp->responder.expected_psn - WEFT_RDMA_MOST_OPEN_PACKETS - 1;
    bool is_urgent = take(adapter, qp, packet, psn) || header->wants_ack;
    add_unreported(adapter, qp, packet, psn);
    reassembly->is_asked |= header->wants_ack;
    bool is_over = reassembly->is_asked && reassembly->early_count == 0;
    if (is_urgent || is_over || reassembly->unreported_count >= adapter->plan->packets_to_an_ack)
        report(adapter, qp, packet,
               (WeftSack){ .subject = (reassembly->highest_psn - psn) % WEFT_SACK_PACKETS,
                           .copy = header->syndrome & (WEFT_SACK_COPIES - 1u),
                           .cause = packet->is_trimmed  ? WEFT_SACK_FOR_TRIM
                                    : packet->is_marked ? WEFT_SACK_FOR_MARK
                                                        : WEFT_SACK_FOR_ARRIVAL });
    if (is_over)
        close_reassembly(adapter, qp);
}
