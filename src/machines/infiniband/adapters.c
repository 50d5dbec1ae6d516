#include "machines/infiniband/adapters.h"

#include "base/findings.h"
#include "machines/infiniband/adapter/arrivals.h"
#include "machines/infiniband/adapter/pacing.h"
#include "machines/infiniband/adapter/requester.h"
#include "machines/infiniband/adapter/responder.h"
#include "machines/infiniband/adapter/warming.h"
#include "machines/infiniband/addresses.h"
#include "machines/infiniband/host_costs.h"
#include "machines/infiniband/link.h"
#include "machines/infiniband/multicast.h"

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

static WeftIbAdapter *enter(const WeftIbRun *run, uint32_t partition, WeftTime now_ps,
                            uint32_t host)
{
    WeftIbAdapter *adapter = &run->adapters->hosts[host];
    adapter->partition = partition;
    adapter->now_ps = now_ps;
    return adapter;
}

/* Not inlined, since most offers post nothing. */
G_NO_INLINE static void post_message(WeftIbAdapter *adapter, const WeftIbProfile *profile,
                                     const WeftSender *sender, uint64_t bytes)
{
    const WeftMessage *message = &sender->message;
    WeftIbQpType type = profile->attributes.type;
    uint32_t traffic_class = profile->traffic_class;
    WeftIbQp *qp =
        weft_ib_open_connection(adapter, traffic_class, profile,
                                weft_ib_is_datagram(type) ? adapter->host : message->destination);
    WeftIbWork work = {
        .request = { .verb = profile->verb,
                     .bytes = (uint32_t)bytes,
                     .immediate = sender->message_number,
                     .swap_or_add =
                         profile->verb == WEFT_IB_VERB_FETCH_ADD ? 1 : sender->message_number,
                     .compare = sender->message_number - 1,
                     .host = message->destination,
                     .qp_number = type < WEFT_IB_QP_RD
                                      ? qp->peer_number
                                      : weft_ib_number_for(adapter->plan, traffic_class,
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
    weft_ib_enqueue(adapter, qp, &work);
    weft_ib_settle(adapter, qp);
}

/* Posts a class's next message if that is due, and returns when it is. */
static inline WeftTime post_if_due(WeftIbAdapter *adapter, uint32_t traffic_class)
{
    const WeftIbPlan *plan = adapter->plan;
    const WeftIbProfile *profile = &plan->adapters->profiles[traffic_class];
    const WeftIbClassQueues *queues = &adapter->classes[traffic_class];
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
                      weft_ib_send_delay_ps(plan, profile->verb, &sender->message);
    due_ps = MAX(due_ps, adapter->next_message_ps);
    if (due_ps <= adapter->now_ps) {
        uint64_t bytes = MIN(sender->unsent_bytes, WEFT_IB_LARGEST_REQUEST_BYTES);
        adapter->next_message_ps = adapter->now_ps + weft_ib_message_gap_ps(plan, bytes);
        post_message(adapter, profile, sender, bytes);
        sender->unsent_bytes -= bytes;
    } else {
        weft_ib_prefetch_slot(adapter,
                              weft_ib_number_for(plan, traffic_class, sender->message.destination));
    }
    return due_ps;
}

/* Takes from the classes in turn. Returns when the next message is due. */
static WeftTime post_due_messages(WeftIbAdapter *adapter)
{
    uint32_t class_count = adapter->plan->adapters->class_count;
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
static WeftTime end_waits(WeftIbAdapter *adapter)
{
    for (const WeftIbTurn *turn; (turn = (WeftIbTurn *)adapter->waiting.head);) {
        if (turn->ready_ps > adapter->now_ps)
            return turn->ready_ps;
        weft_ib_settle(adapter, turn->link.data);
    }
    return WEFT_NEVER;
}

/* A wake-up cannot be taken back, and few timers run out. So a host naps, for twice as long each
 * time, rather than leave an event far in the future for every packet. */
static WeftTime timer_wake_ps(const WeftIbAdapter *adapter)
{
    if (!adapter->timed.head)
        return WEFT_NEVER;
    WeftTime nap_ps = MAX(adapter->now_ps - adapter->active_ps, SHORTEST_NAP_PS);
    return MIN(adapter->deadline_ps, adapter->now_ps + nap_ps);
}

static void describe(const WeftIbAdapter *adapter, const WeftIbTurn *turn, WeftPacket *packet,
                     WeftIbHeader *header)
{
    const WeftIbQp *qp = turn->link.data;
    const WeftIbProfile *profile = qp->profile;
    bool is_rd = weft_ib_type(qp) == WEFT_IB_QP_RD;
    *packet = (WeftPacket){ .source = adapter->host, .salt = qp->salt };
    *header = (WeftIbHeader){ .source_qp = is_rd ? qp->peer_number : qp->number,
                              .pkey = qp->pkey,
                              .sl = profile->attributes.sl,
                              .traffic_class = (uint8_t)profile->traffic_class,
                              .is_raw = weft_ib_type(qp) == WEFT_IB_QP_RAW };
    if (turn == &qp->requester.turn)
        weft_ib_describe_request(adapter, qp, packet, header);
    else
        weft_ib_describe_reply(adapter, qp, packet, header);
    header->extended.ee_context = is_rd ? qp->peer_number : 0;
    weft_ib_address(adapter->plan, adapter->host, packet->destination, packet->salt, header);
    if (profile->is_multicast)
        weft_ib_address_group(adapter->plan, packet, header);
    packet->bytes = weft_ib_wire_bytes(header);
}

/* Bare answers go before data. */
static WeftIbTurn *next_turn(const WeftIbAdapter *adapter, size_t vl)
{
    const GQueue *queues = &adapter->ready[2 * vl];
    return (WeftIbTurn *)(queues[0].head ? queues[0].head : queues[1].head);
}

/* A host that waits for credit is asked often, so it remembers what its next request needs. */
static bool has_credit(WeftIbAdapter *adapter, const WeftIbTurn *turn, uint32_t credit_bytes)
{
    if (credit_bytes >= adapter->plan->adapters->mtu_bytes + MOST_OVERHEAD_BYTES)
        return true;
    if (turn != adapter->measured && turn == &((WeftIbQp *)turn->link.data)->requester.turn) {
        adapter->measured = turn;
        adapter->measured_bytes = weft_ib_request_payload_bytes(adapter, turn->link.data);
    }
    if (turn == adapter->measured && adapter->measured_bytes > credit_bytes)
        return false;
    WeftPacket packet;
    WeftIbHeader header;
    describe(adapter, turn, &packet, &header);
    return packet.bytes <= credit_bytes;
}

/* What it offers has credit, so its size is left out. */
static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const WeftIbRun *run = context;
    WeftIbAdapter *adapter = enter(run, partition, now_ps, host);
    if (adapter->deadline_ps <= now_ps)
        weft_ib_check_timers(adapter);
    WeftTime wait_ps = end_waits(adapter), message_ps = post_due_messages(adapter);

    uint32_t lanes_a_vl = run->plan->network->routing->lane_count, ready_lanes = 0;
    for (uint32_t vl = 0; adapter->ready_count && vl < run->plan->data_vls; vl++) {
        const WeftIbTurn *turn = next_turn(adapter, vl);
        uint32_t lane = vl * lanes_a_vl;
        if (turn && has_credit(adapter, turn, lanes[lane].credit_bytes))
            ready_lanes |= 1u << lane;
    }
    if (!ready_lanes) {
        WeftTime timer_ps = timer_wake_ps(adapter);
        return (WeftOffer){ .ready_ps = MIN(MIN(wait_ps, message_ps), timer_ps),
                            .awaits_credit = adapter->ready_count > 0 };
    }
    uint32_t lane =
        ready_lanes & (ready_lanes - 1)
            ? weft_ib_choose_lane(run, weft_host_port(run->plan->fabric, host), ready_lanes)
            : (uint32_t)__builtin_ctz(ready_lanes);
    adapter->offered = next_turn(adapter, lane / lanes_a_vl);
    return (WeftOffer){ .ready_ps = now_ps, .lane = (uint8_t)lane };
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    WeftIbAdapter *adapter = enter(context, partition, now_ps, host);
    WeftIbTurn *turn = adapter->offered;
    WeftIbQp *qp = turn->link.data;
    WeftIbHeader *header = weft_ib_header(packet);
    describe(adapter, turn, packet, header);
    bool is_bare = turn->queue == &adapter->ready[2 * (size_t)qp->vl];
    weft_packet_extra(packet)->is_ack = is_bare;
    weft_packet_extra(packet)->lane_group = qp->vl;
    weft_ib_leave_queue(adapter, turn);
    if (!is_bare)
        turn->ready_ps = now_ps + weft_ib_packet_gap_ps(adapter, qp, packet->bytes);
    if (turn == &qp->requester.turn) {
        header->envelope = qp->requester.current->envelope;
        weft_ib_note_request_sent(adapter, qp, header);
    } else {
        weft_ib_note_reply_sent(adapter, qp, header);
    }
    adapter->active_ps = now_ps;
    weft_ib_settle(adapter, qp);
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    weft_ib_arrive(enter(context, partition, now_ps, packet->destination), packet);
    return true;
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    weft_ib_count_loss(enter(context, partition, now_ps, packet->destination), packet);
}

WeftEndpoints weft_ib_start_adapters(WeftIbRun *run)
{
    uint32_t count = run->plan->fabric->host_count;
    run->adapters = g_new(WeftIbAdapters, 1);
    *run->adapters = (WeftIbAdapters){ count, weft_array_new(count, sizeof(WeftIbAdapter)) };
    return (WeftEndpoints){ offer,
                            take,
                            receive,
                            lose,
                            run,
                            .foresee_batch = weft_ib_foresee_batch,
                            .chooses_lanes = true,
                            .needs_extra = true };
}

void weft_ib_open_adapter(const WeftIbRun *run, uint32_t host)
{
    const WeftIbPlan *plan = run->plan;
    run->adapters->hosts[host] = (WeftIbAdapter){
        .plan = plan,
        .transport = run->transport,
        .host = host,
        .ready = g_new0(GQueue, 2 * (size_t)plan->data_vls),
        .classes = g_new0(WeftIbClassQueues, plan->adapters->class_count),
        .deadline_ps = WEFT_NEVER,
    };
}

void weft_ib_free_adapters(WeftIbRun *run)
{
    for (uint32_t host = 0; host < run->adapters->count; host++) {
        WeftIbAdapter *adapter = &run->adapters->hosts[host];
        if (!adapter->plan)
            continue;
        weft_ib_free_qps(adapter);
        g_clear_pointer(&adapter->regions, g_ptr_array_unref);
        g_clear_pointer(&adapter->cqs, g_ptr_array_unref);
        g_free(adapter->ready);
        g_free(adapter->classes);
    }
    g_aligned_free(run->adapters->hosts);
    g_free(run->adapters);
}

static void add_count(json_t *object, const char *key, uint64_t count)
{
    json_int_t so_far = json_integer_value(json_object_get(object, key));
    json_object_set_new(object, key, json_integer(so_far + (json_int_t)count));
}

static void add_other_ranks(const WeftWorld *world, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        json_int_t count = json_integer_value(value);
        weft_world_sum(world, &count, sizeof count);
        json_integer_set(value, count);
    }
}

static void warn_of_failures(json_t *failed, const char *cause, const char *advice, json_t *machine)
{
    json_int_t count = json_integer_value(json_object_get(failed, cause));
    if (count == 0)
        return;
    weft_add_finding(json_object_get(machine, "warnings"), "queue-pairs-failed",
                     "%" JSON_INTEGER_FORMAT
                     " of the queue pairs failed, and sent nothing more: %s",
                     count, advice);
}

void weft_ib_report_adapters(const WeftIbRun *run, json_t *machine)
{
    json_t *result = json_object(), *failed = json_object();
    for (uint32_t host = 0; host < run->adapters->count; host++) {
        const WeftIbAdapter *adapter = &run->adapters->hosts[host];
        const WeftIbAdapterCounts *counts = &adapter->counts;
        add_count(result, "queue_pairs", adapter->used_slots);
        add_count(result, "sequence_naks", counts->sequence_naks);
        add_count(result, "rnr_naks", counts->rnr_naks);
        add_count(result, "timeouts", counts->timeouts);
        add_count(result, "out_of_order", counts->out_of_order);
        add_count(result, "discarded", counts->discarded);
        add_count(result, "fecns", counts->fecns);
        add_count(result, "cnps", counts->cnps);
        add_count(result, "becns", counts->becns);
        add_count(failed, "retries_exceeded", counts->failures[WEFT_IB_RETRIES_EXCEEDED]);
        add_count(failed, "rnr_retries_exceeded", counts->failures[WEFT_IB_RNR_RETRIES_EXCEEDED]);
    }
    add_other_ranks(run->world, result);
    add_other_ranks(run->world, failed);
    json_object_set_new(result, "failed_queue_pairs", failed);
    json_object_set_new(machine, "transport", result);
    warn_of_failures(failed, "retries_exceeded",
                     "no answer came within infiniband.timeout and infiniband.retries", machine);
    warn_of_failures(failed, "rnr_retries_exceeded",
                     "no receive was posted within infiniband.rnr_timer and infiniband.rnr_retries",
                     machine);
}
