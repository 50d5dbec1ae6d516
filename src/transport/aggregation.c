#include "transport/aggregation.h"

#include "fabric/names.h"
#include "transport/messages.h"
#include "transport/segments.h"

enum {
    COUNT_BITS = 40, /* of a packet's sequence */
};

/* One host in one group. */
typedef struct {
    const WeftGroup *group;
    GQueue operations; /* that have not been answered in full */
    GList *unsent;     /* the first of them with packets to send */
    uint64_t begun_operations, sent_packets, answered_packets;
    uint64_t shared_digest, own_digest; /* of results that all get, and that it alone gets */
} Member;

typedef struct {
    GQueue senders; /* members with packets to send, the next in turn first */
    GList *offered; /* among them; NULL if the offer was of other traffic */
    bool is_others_turn;
} Host;

struct WeftAggregation {
    WeftAggregationWire wire;
    WeftTransport *transport;
    GHashTable *members; /* its keys never change during a run */
    Host *hosts;
};

/* One member's part in one collective. */
typedef struct {
    WeftSender sender;
    WeftCollectiveKind kind;
    WeftTime ready_ps;
    uint64_t number, answered_bytes;
    uint32_t root_host;
    bool gives_data, gets_data;
} Operation;

static void *member_key(uint32_t host, uint32_t traffic_class, uint32_t communicator)
{
    return weft_pair_key(host, communicator << WEFT_CLASS_BITS | traffic_class);
}

static Member *member_of(const WeftAggregation *aggregation, const WeftGroup *group, uint32_t host)
{
    return g_hash_table_lookup(aggregation->members,
                               member_key(host, group->traffic_class, group->communicator));
}

static void divert(void *context, uint32_t partition, const WeftMessage *message)
{
    const WeftAggregation *aggregation = context;
    const WeftCarrier *carrier = &aggregation->wire.carrier;
    Member *member = g_hash_table_lookup(
        aggregation->members, member_key(message->source, message->traffic_class, message->group));
    WeftCollectiveKind kind = message->route;
    bool is_root = message->source == message->destination;
    Operation *operation = g_new(Operation, 1);
    *operation = (Operation){
        .sender = { .message = *message, .unsent_bytes = message->bytes },
        .kind = kind,
        .ready_ps =
            message->created_ps + aggregation->transport->parameters.host_delay_ps +
            (carrier->send_delay_ps ? carrier->send_delay_ps(carrier->context, message->bytes) : 0),
        .number = member->begun_operations++,
        .root_host = message->destination,
        .gives_data = kind != WEFT_BROADCAST || is_root,
        .gets_data = kind == WEFT_REDUCE ? is_root : kind != WEFT_BROADCAST || !is_root,
    };
    operation->sender.message.destination = message->source;
    weft_transport_class_counts(aggregation->transport, partition, message->traffic_class)
        ->begun_messages += operation->gets_data;
    g_queue_push_tail(&member->operations, operation);
    if (member->unsent)
        return;
    member->unsent = member->operations.tail;
    g_queue_push_tail(&aggregation->hosts[message->source].senders, member);
}

/* The first member in turn that is ready. If none is, says when one will be. */
static GList *find_sender(const Host *host, WeftTime now_ps, WeftTime *ready_ps)
{
    for (GList *link = host->senders.head; link; link = link->next) {
        const Member *member = link->data;
        const Operation *operation = member->unsent->data;
        if (member->sent_packets - member->answered_packets == member->group->window_packets)
            continue;
        if (operation->ready_ps <= now_ps)
            return link;
        *ready_ps = MIN(*ready_ps, operation->ready_ps);
    }
    return NULL;
}

static WeftOffer offer_of(const WeftAggregation *aggregation, const Member *member, WeftTime now_ps,
                          uint32_t host)
{
    const Operation *operation = member->unsent->data;
    uint32_t bytes = weft_segment_next_bytes(aggregation->transport, &operation->sender);
    return (WeftOffer){
        .ready_ps = now_ps,
        .bytes = (operation->gives_data ? bytes : MIN(bytes, WEFT_TOKEN_BYTES)) +
                 aggregation->transport->parameters.overhead_bytes,
        .lane = weft_aggregation_lane(&aggregation->wire, member->group,
                                      weft_host_port(aggregation->wire.groups->fabric, host)),
    };
}

/* The groups together take turns with the host's other traffic. */
static WeftOffer offer(const WeftLayer *layer, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const WeftAggregation *aggregation = layer->context;
    Host *state = &aggregation->hosts[host];
    /* This comes first, since it is what fetches new messages. */
    WeftOffer other = weft_inner_offer(layer, partition, now_ps, host, lanes);
    bool is_other_ready = other.ready_ps <= now_ps;
    state->offered = NULL;
    GList *link = is_other_ready && state->is_others_turn
                      ? NULL
                      : find_sender(state, now_ps, &other.ready_ps);
    if (!link)
        return other;
    WeftOffer own = offer_of(aggregation, link->data, now_ps, host);
    if (!layer->base->chooses_lanes || own.bytes <= lanes[own.lane].credit_bytes) {
        state->offered = link;
        return own;
    }
    /* On one lane, smaller packets would take the credit for ever. */
    if (is_other_ready && other.lane == own.lane)
        other.ready_ps = WEFT_NEVER;
    other.awaits_credit = true;
    return other;
}

static uint64_t first_element(const WeftReduction *reduction, uint64_t offset_bytes)
{
    return offset_bytes / weft_value_bytes(reduction->type);
}

static void contribute(const Member *member, const Operation *operation, uint64_t offset_bytes,
                       WeftAggregationHeader *header)
{
    const WeftReduction *reduction = &member->group->reductions[operation->kind];
    uint32_t word_bytes = weft_value_bytes(reduction->type);
    WeftOperands *operands = (void *)header->operands;
    operands->word_bytes = (uint8_t)word_bytes;
    operands->word_count = (uint16_t)(MIN(header->data_bytes, WEFT_SAMPLE_BYTES) / word_bytes);
    /* The others' zeros leave a broadcast as it is. */
    if (operation->gives_data)
        weft_fill_operands(reduction,
                           (WeftPiece){ operation->sender.message.source, operation->number,
                                        first_element(reduction, offset_bytes), NULL },
                           operands);
}

static void cut(const WeftAggregation *aggregation, uint32_t partition, Member *member,
                WeftPacket *packet)
{
    Operation *operation = member->unsent->data;
    WeftSender *sender = &operation->sender;
    WeftAggregationHeader *header = weft_aggregation_header(&aggregation->wire, packet);
    *header = (WeftAggregationHeader){
        .group = member->group->combining.number + 1,
        .root_host = operation->root_host,
        .data_bytes = weft_segment_next_bytes(aggregation->transport, sender),
        .kind = operation->kind,
    };
    contribute(member, operation, sender->message.bytes - sender->unsent_bytes, header);
    weft_segment_cut(aggregation->transport, partition, sender, packet);
    /* Bytes count once for each receiver. */
    if (!operation->gets_data)
        weft_segment_counts(aggregation->transport, partition, packet)->sent_bytes -=
            header->data_bytes;
    /* Ranks that begin their calls in different orders must wait, not mix them. */
    weft_packet_extra(packet)->sequence =
        (uint64_t)sender->message.envelope.subject << COUNT_BITS | member->sent_packets++;
    weft_aggregation_frame(&aggregation->wire, packet, operation->gives_data);
    if (sender->unsent_bytes == 0)
        member->unsent = member->unsent->next;
}

static bool take(void *context, uint32_t partition, WeftTime now_ps G_GNUC_UNUSED, uint32_t host,
                 WeftPacket *packet)
{
    const WeftAggregation *aggregation = context;
    Host *state = &aggregation->hosts[host];
    state->is_others_turn = state->offered != NULL;
    if (!state->offered) {
        weft_aggregation_header(&aggregation->wire, packet)->group = 0;
        return false;
    }
    Member *member = state->offered->data;
    cut(aggregation, partition, member, packet);
    g_queue_unlink(&state->senders, state->offered);
    if (member->unsent)
        g_queue_push_tail_link(&state->senders, state->offered);
    else
        g_list_free(state->offered);
    return true;
}

static bool owns(const void *context, const WeftPacket *packet)
{
    return weft_aggregation_header(&((const WeftAggregation *)context)->wire, packet)->group != 0;
}

static void note_result(Member *member, const Operation *operation, const WeftOperands *operands)
{
    if (operation->kind == WEFT_REDUCE && !operation->gets_data)
        return;
    const WeftReduction *reduction = &member->group->reductions[operation->kind];
    uint64_t *digest =
        operation->kind == WEFT_REDUCE ? &member->own_digest : &member->shared_digest;
    uint64_t first = first_element(reduction, operation->answered_bytes);
    for (uint32_t i = 0; i < operands->word_count; i++)
        *digest += weft_value_hash(
            weft_word_to_value(reduction, WEFT_PASS_VALUES, weft_operand(operands, i), 0),
            operation->number, first + i);
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    const WeftAggregation *aggregation = context;
    const WeftAggregationHeader *header = weft_aggregation_header(&aggregation->wire, packet);
    Member *member = member_of(
        aggregation, aggregation->wire.groups->list->pdata[header->group - 1], packet->destination);
    Operation *operation = g_queue_peek_head(&member->operations);
    /* Nothing is resent, so what follows a loss is of no use. */
    if (weft_packet_extra(packet)->sequence % (UINT64_C(1) << COUNT_BITS) !=
        member->answered_packets)
        return weft_segment_accept(aggregation->transport, partition, now_ps, packet, 0, false);
    note_result(member, operation, (const void *)header->operands);
    member->answered_packets++;
    operation->answered_bytes += header->data_bytes;
    weft_segment_accept(aggregation->transport, partition, now_ps, packet,
                        operation->gets_data ? header->data_bytes : 0, false);
    if (operation->answered_bytes < operation->sender.message.bytes)
        return true;
    WeftMessage answer = operation->sender.message;
    /* Tokens end the rank's wait, but are no message. */
    answer.envelope.continues = !operation->gets_data;
    answer.bytes = operation->gets_data ? answer.bytes : 0;
    g_free(g_queue_pop_head(&member->operations));
    weft_transport_complete(aggregation->transport, partition, now_ps, &answer);
    return true;
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    const WeftAggregation *aggregation = context;
    WeftTransportCounts *counts = weft_segment_counts(aggregation->transport, partition, packet);
    counts->lost_packets++;
    counts->last_loss_ps = MAX(counts->last_loss_ps, now_ps);
}

static void free_member(void *member)
{
    g_queue_clear_full(&((Member *)member)->operations, g_free);
    g_free(member);
}

WeftAggregation *weft_aggregation_new(const WeftGroups *groups, WeftTransport *transport,
                                      WeftCarrier carrier, WeftLayer *layer, WeftPolicy *policy)
{
    WeftAggregation *aggregation = g_new(WeftAggregation, 1);
    *aggregation = (WeftAggregation){
        .wire = { groups, carrier, .overhead_bytes = transport->parameters.overhead_bytes },
        .transport = transport,
        .members = g_hash_table_new_full(NULL, NULL, NULL, free_member),
        .hosts = g_new0(Host, groups->fabric->host_count),
    };
    *layer = (WeftLayer){ .offer = offer,
                          .take = take,
                          .owns = owns,
                          .receive = receive,
                          .lose = lose,
                          .divert = divert,
                          .context = aggregation };
    weft_aggregator_install(&aggregation->wire, policy);
    return aggregation;
}

void weft_aggregation_occupy(WeftAggregation *aggregation, const WeftNetwork *network)
{
    for (guint i = 0; i < aggregation->wire.groups->list->len; i++) {
        const WeftGroup *group = aggregation->wire.groups->list->pdata[i];
        for (uint32_t rank = 0; rank < group->host_count; rank++)
            if (weft_network_holds_host(network, group->hosts[rank]))
                g_hash_table_insert(
                    aggregation->members,
                    member_key(group->hosts[rank], group->traffic_class, group->communicator),
                    g_memdup2(&(Member){ .group = group }, sizeof(Member)));
    }
}

void weft_aggregation_free(WeftAggregation *aggregation)
{
    for (uint32_t host = 0; host < aggregation->wire.groups->fabric->host_count; host++)
        if (aggregation->hosts[host].senders.head)
            g_queue_clear(&aggregation->hosts[host].senders);
    g_hash_table_unref(aggregation->members);
    g_free(aggregation->hosts);
    g_free(aggregation);
}

static json_t *group_to_json(const WeftAggregation *aggregation, const WeftGroup *group)
{
    g_autofree uint64_t *shared = g_new0(uint64_t, group->host_count);
    uint64_t own = 0;
    for (uint32_t rank = 0; rank < group->host_count; rank++) {
        const Member *member = member_of(aggregation, group, group->hosts[rank]);
        if (!member)
            continue;
        shared[rank] = member->shared_digest;
        own += member->own_digest;
    }
    weft_world_sum(aggregation->transport->world, shared, group->host_count * sizeof *shared);
    weft_world_sum(aggregation->transport->world, &own, sizeof own);
    bool agree = true;
    for (uint32_t rank = 1; rank < group->host_count; rank++)
        agree &= shared[rank] == shared[0];
    g_autofree char *root = weft_device_name(aggregation->wire.groups->fabric, group->tree->root);
    json_t *entry =
        json_pack("{s:s?, s:i, s:s, s:i}", "class", group->class_name, "ranks",
                  (int)group->host_count, "root", root, "depth", (int)group->tree->depth);
    weft_describe_digest(entry, shared[0] + own, agree);
    return entry;
}

json_t *weft_aggregation_to_json(const WeftAggregation *aggregation)
{
    json_t *list = json_array();
    for (guint i = 0; i < aggregation->wire.groups->list->len; i++)
        json_array_append_new(list,
                              group_to_json(aggregation, aggregation->wire.groups->list->pdata[i]));
    return list;
}
