#include "base/random.h"
#include "transport/state.h"
#include "workload/tasks/state.h"

/* The one place where a message either enters the network or passes it by. */
void weft_mail_post(WeftTaskHost *host, WeftParcel parcel)
{
    WeftParcel *own = g_memdup2(&parcel, sizeof parcel);
    uint32_t order = (uint32_t)host->parcel_count++;
    if (parcel.message.destination == host->number && parcel.message.addressing == WEFT_TO_HOST)
        weft_agenda_add(&host->agenda,
                        (WeftAgendaItem){ host->now_ps, WEFT_AGENDA_ARRIVAL, order, own });
    else if (weft_stays_in_node(host->execution->nodes, &parcel.message))
        weft_outbox_add(&host->node_outbox, own);
    else
        weft_outbox_add(&host->outbox, own);
}

static WeftPrecedence precedence_of(WeftMailKind kind)
{
    if (kind == WEFT_MAIL_EAGER)
        return WEFT_GO_IN_ORDER;
    return kind == WEFT_MAIL_DATA || kind == WEFT_MAIL_FLOW ? WEFT_GO_IN_TURNS : WEFT_GO_FIRST;
}

void weft_mail_send(WeftTaskHost *host, uint32_t to_rank, uint64_t bytes, WeftEnvelope envelope)
{
    const WeftExecution *execution = host->execution;
    WeftPrecedence precedence = precedence_of(envelope.kind);
    /* A signal is no message of the application's, so the transport must not count it. */
    envelope.continues = precedence == WEFT_GO_FIRST;
    envelope.is_empty = envelope.continues || bytes == 0;
    WeftDraw draw = weft_draw(execution->plan->seed, host->number, WEFT_DRAW_MESSAGE_CHOICES,
                              host->parcel_count);
    WeftMessage message = { .created_ps = host->now_ps,
                            .bytes = envelope.is_empty ? execution->control_bytes : bytes,
                            .source = host->number,
                            .destination = execution->plan->hosts[to_rank],
                            .salt = draw.words[0],
                            .envelope = envelope };
    weft_mail_post(host, (WeftParcel){ .message = message,
                                       .piece_bytes = execution->piece_bytes,
                                       .precedence = precedence });
}

/* Pieces may come in any order. */
static bool completes_message(WeftTaskHost *host, const WeftMessage *piece)
{
    if (piece->envelope.more_pieces == 0)
        return !piece->envelope.is_endless;
    GHashTable *table = weft_table(&host->arrived_pieces, g_free);
    void *key = weft_pair_key(piece->source, piece->envelope.serial);
    uint32_t *count = g_hash_table_lookup(table, key);
    if (!count) {
        count = g_new0(uint32_t, 1);
        g_hash_table_insert(table, key, count);
    }
    return (*count)++ == piece->envelope.more_pieces && g_hash_table_remove(table, key);
}

void weft_mail_receive(WeftTaskHost *host, const WeftMessage *piece)
{
    if (!completes_message(host, piece))
        return;
    WeftEnvelope envelope = piece->envelope;
    if (envelope.kind == WEFT_MAIL_COLLECTIVE)
        weft_participation_receive(host, envelope);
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
        weft_participation_sent(host, parcel->owner);
    g_free(parcel);
}
