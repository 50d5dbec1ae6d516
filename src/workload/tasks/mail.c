#include "base/random.h"
#include "workload/tasks/state.h"

enum {
    CONTROL_BYTES = 8,
};

/* The one place where a message either enters the network or passes it by. */
void weft_mail_post(WeftTaskHost *host, WeftParcel *parcel)
{
    uint32_t order = (uint32_t)host->parcel_count++;
    if (weft_stays_in_node(host->execution->carriage.nodes, &parcel->message))
        weft_outbox_add(&host->node_outbox, parcel);
    else if (parcel->message.destination == host->number &&
             parcel->message.addressing == WEFT_TO_HOST)
        weft_agenda_add(&host->agenda,
                        (WeftAgendaItem){ host->now_ps, WEFT_AGENDA_ARRIVAL, order, parcel });
    else
        weft_outbox_add(&host->outbox, parcel);
}

void weft_mail_post_when_made(WeftTaskHost *host, WeftParcel *parcel)
{
    WeftTime made_ps = parcel->message.created_ps;
    if (made_ps <= host->now_ps)
        weft_mail_post(host, parcel);
    else
        weft_agenda_add(&host->agenda, (WeftAgendaItem){ made_ps, WEFT_AGENDA_POST,
                                                         (uint32_t)host->parcel_count++, parcel });
}

static WeftPrecedence precedence_of(const WeftTaskGraph *graph, WeftMailKind kind, uint32_t subject)
{
    if (kind == WEFT_MAIL_EAGER || (kind == WEFT_MAIL_FLOW && graph->tasks[subject].is_in_order))
        return WEFT_GO_IN_ORDER;
    return kind == WEFT_MAIL_DATA || kind == WEFT_MAIL_FLOW ? WEFT_GO_IN_TURNS : WEFT_GO_FIRST;
}

void weft_mail_send(WeftTaskHost *host, uint32_t slot, uint32_t destination, uint64_t bytes,
                    WeftMailKind kind, uint32_t subject, uint32_t object)
{
    const WeftExecution *execution = host->execution;
    WeftPrecedence precedence = precedence_of(host->graph, kind, subject);
    /* A signal is no message of the application's, so the backend must not count it. */
    bool is_signal = precedence == WEFT_GO_FIRST, is_empty = is_signal || bytes == 0;
    WeftDraw draw = weft_draw(execution->plan->seed, host->number, WEFT_DRAW_MESSAGE_CHOICES,
                              host->parcel_count);
    WeftParcel *parcel = weft_parcel_new(execution->carriage.piece_bytes, precedence, NULL);
    parcel->message = (WeftMessage){
        .created_ps = host->now_ps,
        .bytes = is_empty ? MIN(CONTROL_BYTES, execution->carriage.grain_bytes) : bytes,
        .source = host->number,
        .destination = weft_endpoint_host(destination),
        .source_slot = (uint8_t)slot,
        .destination_slot = weft_endpoint_slot(destination),
        .salt = draw.words[0],
        .envelope = { .continues = is_signal,
                      .is_empty = is_empty,
                      .kind = kind & 15,
                      .subject = subject,
                      .object = object },
    };
    const WeftNcclSends *sends = execution->plan->nccl_sends;
    WeftMessage *message = &parcel->message;
    message->is_registered = sends != NULL;
    if (sends && (kind == WEFT_MAIL_EAGER || kind == WEFT_MAIL_DATA))
        message->created_ps += weft_nccl_send_delay_ps(
            sends, bytes, weft_stays_in_node(execution->carriage.nodes, message));
    weft_mail_post_when_made(host, parcel);
}

bool weft_count_piece(GHashTable **table, void *key, WeftEnvelope envelope)
{
    uint32_t balance = GPOINTER_TO_UINT(g_hash_table_lookup(weft_table(table, NULL), key));
    balance += weft_piece_weight(envelope);
    if (balance == 0)
        g_hash_table_remove(*table, key);
    else
        g_hash_table_insert(*table, key, GUINT_TO_POINTER(balance));
    return balance == 0;
}

static void *key_of(const WeftMessage *piece)
{
    return weft_pair_key(piece->source, piece->envelope.serial);
}

bool weft_mail_completes(WeftTaskHost *host, const WeftMessage *piece)
{
    if (piece->envelope.kind == WEFT_MAIL_PIECE)
        return weft_participation_completes(host, piece);
    if (piece->envelope.more_pieces == 0)
        return !piece->envelope.continues;
    return weft_count_piece(&host->arrived_pieces, key_of(piece), piece->envelope);
}

/* An algorithm acts on each of the pieces that it cuts. */
static bool awaits_more(const WeftTaskHost *host, const WeftMessage *piece)
{
    if (piece->envelope.kind == WEFT_MAIL_PIECE || piece->envelope.more_pieces == 0)
        return piece->envelope.is_endless;
    return g_hash_table_contains(host->arrived_pieces, key_of(piece));
}

void weft_mail_receive(WeftTaskHost *host, const WeftMessage *piece)
{
    if (awaits_more(host, piece))
        return;
    WeftEnvelope envelope = piece->envelope;
    if (envelope.kind == WEFT_MAIL_COLLECTIVE || envelope.kind == WEFT_MAIL_PIECE)
        weft_participation_receive(host, envelope);
    else if (envelope.kind == WEFT_MAIL_KERNEL)
        weft_kernel_receive(host, piece);
    else if (envelope.kind == WEFT_MAIL_PART)
        weft_phased_finish(host, envelope.object);
    else if (envelope.kind == WEFT_MAIL_ACTIVATE)
        weft_trigger_activate(host, envelope.subject);
    else if (envelope.kind == WEFT_MAIL_RELEASE)
        weft_task_release(host, envelope.subject);
    else
        weft_protocol_receive(host, piece);
}

void weft_mail_receive_nearby(WeftTaskHost *host, WeftParcel *parcel)
{
    if (parcel->message.bytes != WEFT_ENDLESS)
        weft_mail_receive(host, &parcel->message);
    if (parcel->owner)
        weft_participation_advance(host, parcel->owner);
    g_free(parcel);
}
