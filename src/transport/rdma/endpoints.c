#include "transport/rdma/endpoints.h"

#include "base/findings.h"
#include "transport/rdma/requester.h"
#include "transport/rdma/responder.h"

#include <math.h>
#include <string.h>

#define SHORTEST_NAP_PS (4000 * WEFT_PS_PER_NS)

enum {
    /* Of one class at one host. Later messages stay with the workload, as its backlog. */
    MOST_UNSENT_MESSAGES = 32,
    /* Where messages to other hosts may come after many that wait for one long message. */
    MOST_INTERLEAVED_MESSAGES = 1024,
    /* Of long messages, so that a signal that comes after them does not wait long. */
    MOST_UNSENT_PIECES = 4,
    MOST_OVERHEAD_BYTES = 128,
};

static WeftAdapter *enter(const WeftRdma *rdma, uint32_t partition, WeftTime now_ps, uint32_t host)
{
    WeftAdapter *adapter = &rdma->hosts[host];
    adapter->partition = partition;
    adapter->now_ps = now_ps;
    return adapter;
}

/* Not inlined, since most offers post nothing. */
G_NO_INLINE static void post_message(WeftAdapter *adapter, const WeftRdmaProfile *profile,
                                     const WeftSender *sender, uint64_t bytes)
{
    const WeftMessage *message = &sender->message;
    WeftQpType type = profile->attributes.type;
    uint32_t traffic_class = profile->traffic_class;
    WeftQp *qp = weft_rdma_open_connection(adapter, traffic_class, profile,
                                           weft_rdma_is_datagram(type) ? adapter->host
                                                                       : message->destination);
    WeftRdmaWork work = {
        .request = { .verb = profile->verb,
                     .bytes = (uint32_t)bytes,
                     .immediate = sender->message_number,
                     .swap_or_add =
                         profile->verb == WEFT_RDMA_VERB_FETCH_ADD ? 1 : sender->message_number,
                     .compare = sender->message_number - 1,
                     .host = message->destination,
                     .qp_number = type < WEFT_RDMA_QP_RD
                                      ? qp->peer_number
                                      : weft_rdma_number_for(adapter->plan, traffic_class,
                                                             message->destination),
                     .q_key = profile->attributes.q_key },
        .created_ps = message->created_ps,
        .salt = message->salt,
        .message_number = sender->message_number,
        .envelope = message->envelope,
        .is_part = bytes < sender->unsent_bytes,
        .earlier_bytes = message->bytes - sender->unsent_bytes,
    };
    adapter->classes[traffic_class].held++;
    adapter->classes[traffic_class].unsent++;
    weft_rdma_enqueue(adapter, qp, &work);
    weft_rdma_settle(adapter, qp);
}

/* Posts a class's next message if that is due, and returns when it is. */
static inline WeftTime post_if_due(WeftAdapter *adapter, uint32_t traffic_class)
{
    const WeftRdmaPlan *plan = adapter->plan;
    const WeftRdmaProfile *profile = &plan->profiles[traffic_class];
    const WeftRdmaClassQueues *queues = &adapter->classes[traffic_class];
    WeftSender *sender =
        weft_transport_sender(adapter->transport, adapter->partition, adapter->host, traffic_class);
    uint32_t most_unsent = adapter->transport->interleaved_classes >> traffic_class & 1
                               ? MOST_INTERLEAVED_MESSAGES
                               : MOST_UNSENT_MESSAGES;
    if (!sender || queues->unsent == most_unsent || queues->held == profile->send_queue)
        return WEFT_NEVER;
    WeftEnvelope envelope = sender->message.envelope;
    bool is_piece = envelope.continues && (envelope.more_pieces || envelope.is_endless);
    if (queues->unsent >= MOST_UNSENT_PIECES && is_piece)
        return WEFT_NEVER;
    WeftTime due_ps = sender->message.created_ps + adapter->transport->parameters.host_delay_ps +
                      weft_rdma_send_delay_ps(&plan->host_costs, profile->verb, &sender->message);
    due_ps = MAX(due_ps, adapter->next_message_ps);
    if (due_ps <= adapter->now_ps) {
        uint64_t bytes = MIN(sender->unsent_bytes, WEFT_RDMA_LARGEST_REQUEST_BYTES);
        adapter->next_message_ps =
            adapter->now_ps + weft_rdma_message_gap_ps(&plan->host_costs, bytes);
        post_message(adapter, profile, sender, bytes);
        sender->unsent_bytes -= bytes;
    } else {
        weft_rdma_prefetch_slot(
            adapter, weft_rdma_number_for(plan, traffic_class, sender->message.destination));
    }
    return due_ps;
}

/* Takes from the classes in turn. Returns when the next message is due. */
static WeftTime post_due_messages(WeftAdapter *adapter)
{
    uint32_t class_count = adapter->plan->class_count;
    WeftTime next_ps = WEFT_NEVER;
    for (uint32_t idle = 0; idle < class_count;) {
        WeftTime due_ps = post_if_due(adapter, adapter->next_class);
        if (++adapter->next_class == class_count)
            adapter->next_class = 0;
        bool was_due = due_ps <= adapter->now_ps;
        next_ps = was_due ? WEFT_NEVER : MIN(next_ps, due_ps);
        idle = was_due ? 0 : idle + 1;
    }
    return next_ps;
}

/* Returns when the next wait ends. */
static WeftTime end_waits(WeftAdapter *adapter)
{
    for (const WeftRdmaTurn *turn; (turn = (WeftRdmaTurn *)adapter->waiting.head);) {
        if (turn->ready_ps > adapter->now_ps)
            return turn->ready_ps;
        weft_rdma_settle(adapter, turn->link.data);
    }
    return WEFT_NEVER;
}

/* A wake-up cannot be taken back, and few timers run out. So a host naps, for twice as long each
 * time, rather than leave an event far in the future for every packet. */
static WeftTime timer_wake_ps(const WeftAdapter *adapter)
{
    if (!adapter->timed.head)
        return WEFT_NEVER;
    WeftTime nap_ps = MAX(adapter->now_ps - adapter->active_ps, SHORTEST_NAP_PS);
    return MIN(adapter->deadline_ps, adapter->now_ps + nap_ps);
}

static void describe(const WeftAdapter *adapter, const WeftRdmaTurn *turn, WeftPacket *packet)
{
    const WeftRdmaPlan *plan = adapter->plan;
    const WeftQp *qp = turn->link.data;
    const WeftRdmaWork *work = turn == &qp->requester.turn ? qp->requester.current : NULL;
    WeftQpType type = weft_rdma_type(qp);
    *packet = (WeftPacket){ .source = adapter->host,
                            .salt = weft_rdma_paths(plan, type)->salt(qp, work) };
    WeftRdmaHeader *header = weft_rdma_header(packet);
    memset(header, 0, WEFT_RDMA_PACKET_BYTES - WEFT_RDMA_HEADER_OFFSET);
    header->source_qp = type == WEFT_RDMA_QP_RD ? qp->peer_number : qp->number;
    header->pkey = qp->pkey;
    header->traffic_class = (uint8_t)qp->profile->traffic_class;
    header->is_raw = type == WEFT_RDMA_QP_RAW;
    if (work)
        weft_rdma_describe_request(adapter, qp, packet, header);
    else
        weft_rdma_describe_reply(adapter, qp, packet, header);
    header->extended.ee_context = type == WEFT_RDMA_QP_RD ? qp->peer_number : 0;
    plan->link.frame(plan->link.context, qp->profile, packet);
}

/* Bare answers go before data. */
static WeftRdmaTurn *next_turn(const WeftAdapter *adapter, size_t group)
{
    const GQueue *queues = &adapter->ready[2 * group];
    return (WeftRdmaTurn *)(queues[0].head ? queues[0].head : queues[1].head);
}

/* A host that waits for credit is asked often, so it remembers what its next request needs. */
static bool has_credit(WeftAdapter *adapter, const WeftRdmaTurn *turn, uint32_t credit_bytes)
{
    if (credit_bytes >= adapter->plan->mtu_bytes + MOST_OVERHEAD_BYTES)
        return true;
    if (turn != adapter->measured && turn == &((WeftQp *)turn->link.data)->requester.turn) {
        adapter->measured = turn;
        adapter->measured_bytes = weft_rdma_request_payload_bytes(adapter, turn->link.data);
    }
    if (turn == adapter->measured && adapter->measured_bytes > credit_bytes)
        return false;
    WeftPacket packet[WEFT_RDMA_PACKET_BYTES / sizeof(WeftPacket)];
    describe(adapter, turn, packet);
    return packet->bytes <= credit_bytes;
}

/* What it offers has credit, so its size is left out. */
static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const WeftRdma *rdma = context;
    WeftAdapter *adapter = enter(rdma, partition, now_ps, host);
    if (adapter->deadline_ps <= now_ps)
        weft_rdma_check_timers(adapter);
    WeftTime wait_ps = end_waits(adapter), message_ps = post_due_messages(adapter);

    uint32_t width = rdma->plan->network->routing->lane_count, ready_lanes = 0;
    for (uint32_t group = 0; adapter->ready_count && group < rdma->plan->link.lane_groups;
         group++) {
        const WeftRdmaTurn *turn = next_turn(adapter, group);
        uint32_t lane = group * width;
        if (turn && has_credit(adapter, turn, lanes[lane].credit_bytes))
            ready_lanes |= 1u << lane;
    }
    if (!ready_lanes) {
        WeftTime timer_ps = timer_wake_ps(adapter);
        return (WeftOffer){ .ready_ps = MIN(MIN(wait_ps, message_ps), timer_ps),
                            .awaits_credit = adapter->ready_count > 0 };
    }
    if (ready_lanes & (ready_lanes - 1))
        ready_lanes = rdma->choose_lanes(rdma->arbiter, weft_host_port(rdma->plan->fabric, host),
                                         ready_lanes);
    uint32_t lane = (uint32_t)__builtin_ctz(ready_lanes);
    adapter->offered = next_turn(adapter, lane / width);
    return (WeftOffer){ .ready_ps = now_ps, .lane = (uint8_t)lane };
}

/* From the start of a packet to the earliest start of the next; 0 if only the link limits it. */
static WeftTime packet_gap_ps(const WeftAdapter *adapter, const WeftQp *qp, uint32_t bytes)
{
    double static_bits_per_s = qp->profile->attributes.static_bits_per_s;
    if (static_bits_per_s == 0 && !qp->congestion)
        return 0;
    const WeftRdmaPlan *plan = adapter->plan;
    double bits_per_s = plan->network->bits_per_s[weft_host_port(plan->fabric, adapter->host)];
    /* In packet times. A ratio that is whole but for rounding must not cost one more. */
    double delay = static_bits_per_s > 0 ? ceil(bits_per_s / static_bits_per_s - 1e-3) - 1 : 0;
    if (qp->congestion)
        delay = fmax(delay, plan->congestion->pause(weft_rdma_throttle(adapter, qp)));
    return delay > 0 ? llround((1 + delay) * weft_sending_ps(bytes, bits_per_s)) : 0;
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    WeftAdapter *adapter = enter(context, partition, now_ps, host);
    WeftRdmaTurn *turn = adapter->offered;
    WeftQp *qp = turn->link.data;
    WeftRdmaHeader *header = weft_rdma_header(packet);
    describe(adapter, turn, packet);
    bool is_bare = turn->queue == &adapter->ready[2 * (size_t)qp->lane_group];
    weft_packet_extra(packet)->is_ack = is_bare;
    weft_packet_extra(packet)->lane_group = qp->lane_group;
    weft_rdma_leave_queue(adapter, turn);
    if (!is_bare)
        turn->ready_ps = now_ps + packet_gap_ps(adapter, qp, packet->bytes);
    if (turn == &qp->requester.turn) {
        header->envelope = qp->requester.current->envelope;
        weft_rdma_note_request_sent(adapter, qp, header);
    } else {
        weft_rdma_note_reply_sent(adapter, qp, header);
    }
    adapter->active_ps = now_ps;
    weft_rdma_settle(adapter, qp);
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    weft_rdma_arrive(enter(context, partition, now_ps, packet->destination), packet);
    return true;
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    weft_rdma_count_loss(enter(context, partition, now_ps, packet->destination), packet);
}

WeftRdma *weft_rdma_new(const WeftRdmaPlan *plan, WeftTransport *transport,
                        WeftLaneArbiter *choose_lanes, void *arbiter, WeftEndpoints *base)
{
    WeftRdma *rdma = g_new(WeftRdma, 1);
    *rdma =
        (WeftRdma){ plan, transport, weft_array_new(plan->fabric->host_count, sizeof(WeftAdapter)),
                    choose_lanes, arbiter };
    *base = (WeftEndpoints){ .offer = offer,
                             .take = take,
                             .receive = receive,
                             .lose = lose,
                             .context = rdma,
                             .foresee_batch = weft_rdma_foresee_batch,
                             .chooses_lanes = true,
                             .needs_extra = true };
    return rdma;
}

void weft_rdma_occupy(WeftRdma *rdma, const WeftNetwork *network)
{
    const WeftRdmaPlan *plan = rdma->plan;
    for (uint32_t host = 0; host < plan->fabric->host_count; host++)
        if (weft_network_holds_host(network, host))
            rdma->hosts[host] = (WeftAdapter){
                .plan = plan,
                .transport = rdma->transport,
                .host = host,
                .ready = g_new0(GQueue, 2 * (size_t)plan->link.lane_groups),
                .classes = g_new0(WeftRdmaClassQueues, plan->class_count),
                .deadline_ps = WEFT_NEVER,
            };
}

void weft_rdma_free(WeftRdma *rdma)
{
    for (uint32_t host = 0; host < rdma->plan->fabric->host_count; host++) {
        WeftAdapter *adapter = &rdma->hosts[host];
        if (!adapter->plan)
            continue;
        weft_rdma_free_qps(adapter);
        g_clear_pointer(&adapter->regions, g_ptr_array_unref);
        g_clear_pointer(&adapter->cqs, g_ptr_array_unref);
        g_free(adapter->ready);
        g_free(adapter->classes);
    }
    g_aligned_free(rdma->hosts);
    g_free(rdma);
}

/* They are all of one type. */
static WeftAdapterCounts sum_counts(const WeftRdma *rdma)
{
    WeftAdapterCounts sum = { 0 };
    for (uint32_t host = 0; host < rdma->plan->fabric->host_count; host++)
        for (size_t at = 0; at < sizeof sum; at += sizeof(json_int_t))
            G_STRUCT_MEMBER(json_int_t, &sum, at) +=
                G_STRUCT_MEMBER(json_int_t, &rdma->hosts[host].counts, at);
    weft_world_sum(rdma->transport->world, &sum, sizeof sum);
    return sum;
}

#define HAVE_FAILED "%" JSON_INTEGER_FORMAT " of the queue pairs failed, and sent nothing more: "

void weft_rdma_report(const WeftRdma *rdma, json_t *machine)
{
    WeftAdapterCounts sum = sum_counts(rdma);
    json_int_t unanswered = sum.failures[WEFT_RDMA_RETRIES_EXCEEDED];
    json_int_t unreceived = sum.failures[WEFT_RDMA_RNR_RETRIES_EXCEEDED];
    json_object_set_new(machine, "transport",
                        json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:{s:I, s:I}}",
                                  "queue_pairs", sum.queue_pairs, "sequence_naks",
                                  sum.sequence_naks, "rnr_naks", sum.rnr_naks, "timeouts",
                                  sum.timeouts, "out_of_order", sum.out_of_order, "discarded",
                                  sum.discarded, "fecns", sum.fecns, "cnps", sum.cnps, "becns",
                                  sum.becns, "failed_queue_pairs", "retries_exceeded", unanswered,
                                  "rnr_retries_exceeded", unreceived));
    json_t *warnings = json_object_get(machine, "warnings");
    const char *section = rdma->plan->section;
    if (unanswered)
        weft_add_finding(warnings, "queue-pairs-failed",
                         HAVE_FAILED "no answer came within %s.timeout and %s.retries", unanswered,
                         section, section);
    if (unreceived)
        weft_add_finding(warnings, "queue-pairs-failed",
                         HAVE_FAILED "no receive was posted within %s.rnr_timer and %s.rnr_retries",
                         unreceived, section, section);
}
