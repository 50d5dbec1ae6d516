#include "workload/tasks/outbox.h"

#include "base/random.h"
#include "workload/tasks/graph.h"

void weft_outbox_add(WeftOutbox *outbox, WeftParcel *parcel)
{
    WeftMessage *message = &parcel->message;
    if (message->bytes == WEFT_ENDLESS) {
        message->envelope.is_endless = true;
    } else if (message->bytes > parcel->piece_bytes) {
        parcel->piece_bytes = MAX(parcel->piece_bytes, message->bytes / INT32_MAX);
        message->envelope.more_pieces = (uint32_t)((message->bytes - 1) / parcel->piece_bytes);
        message->envelope.serial = outbox->cut_count++ % WEFT_SERIAL_COUNT;
    }
    parcel->link = (GList){ .data = parcel };
    g_queue_push_tail_link(&outbox->fresh, &parcel->link);
}

static GQueue *choose_queue(WeftOutbox *outbox, WeftTime made_by_ps)
{
    while (outbox->fresh.head) {
        WeftParcel *parcel = outbox->fresh.head->data;
        if (parcel->message.created_ps > made_by_ps && (outbox->first.head || outbox->others.head))
            break;
        g_queue_push_tail_link(parcel->precedence == WEFT_GO_FIRST ? &outbox->first
                                                                   : &outbox->others,
                               g_queue_pop_head_link(&outbox->fresh));
    }
    return outbox->first.head ? &outbox->first : &outbox->others;
}

bool weft_outbox_take(WeftOutbox *outbox, WeftTime made_by_ps, WeftMessage *piece, void **owner)
{
    GQueue *queue = choose_queue(outbox, made_by_ps);
    if (!queue->head)
        return false;
    WeftParcel *parcel = queue->head->data;
    *piece = parcel->message;
    if (piece->bytes <= parcel->piece_bytes) {
        *owner = parcel->owner;
        g_queue_pop_head_link(queue);
        g_free(parcel);
        return true;
    }
    piece->bytes = parcel->piece_bytes;
    piece->envelope.continues = true;
    if (!piece->envelope.is_endless)
        parcel->message.bytes -= piece->bytes;
    parcel->message.salt = weft_random_vary(piece->salt + 1, 0);
    if (parcel->precedence == WEFT_GO_IN_TURNS && queue->length > 1)
        g_queue_push_tail_link(queue, g_queue_pop_head_link(queue));
    return true;
}

void weft_outbox_clear(WeftOutbox *outbox)
{
    GQueue *queues[] = { &outbox->fresh, &outbox->first, &outbox->others };
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++)
        while (queues[i]->head)
            g_free(g_queue_pop_head_link(queues[i])->data);
}
