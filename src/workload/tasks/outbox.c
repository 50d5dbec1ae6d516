#include "workload/tasks/outbox.h"

#include "base/pair_key.h"
#include "base/random.h"
#include "workload/tasks/graph.h"

static void push(WeftParcelQueue *queue, WeftParcel *parcel)
{
    parcel->next = NULL;
    *(queue->head ? &queue->tail->next : &queue->head) = parcel;
    queue->tail = parcel;
}

static WeftParcel *pop(WeftParcelQueue *queue)
{
    WeftParcel *parcel = queue->head;
    queue->head = parcel->next;
    return parcel;
}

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
    push(&outbox->fresh, parcel);
}

static void *ends_of(const WeftMessage *message)
{
    return weft_pair_key(message->source_slot, weft_destination_endpoint(message));
}

/* Whether it has to wait for an earlier parcel. One of a single piece holds no later one up. */
static bool follows_another(WeftOutbox *outbox, WeftParcel *parcel)
{
    void *key = ends_of(&parcel->message);
    WeftParcel *last =
        outbox->last_in_order ? g_hash_table_lookup(outbox->last_in_order, key) : NULL;
    if (!last && parcel->message.envelope.more_pieces == 0)
        return false;
    if (!outbox->last_in_order)
        outbox->last_in_order = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(outbox->last_in_order, key, parcel);
    if (last)
        last->follower = parcel;
    return last != NULL;
}

static void retire(WeftOutbox *outbox, WeftParcel *parcel)
{
    void *key = ends_of(&parcel->message);
    if (parcel->follower)
        push(&outbox->others, parcel->follower);
    else if (outbox->last_in_order && g_hash_table_lookup(outbox->last_in_order, key) == parcel)
        g_hash_table_remove(outbox->last_in_order, key);
    g_free(parcel);
}

static WeftParcelQueue *choose_queue(WeftOutbox *outbox, WeftTime made_by_ps)
{
    while (outbox->fresh.head) {
        WeftParcel *parcel = outbox->fresh.head;
        if (parcel->message.created_ps > made_by_ps && (outbox->first.head || outbox->others.head))
            break;
        pop(&outbox->fresh);
        if (parcel->precedence == WEFT_GO_FIRST)
            push(&outbox->first, parcel);
        else if (parcel->precedence == WEFT_GO_IN_TURNS || !follows_another(outbox, parcel))
            push(&outbox->others, parcel);
    }
    return outbox->first.head ? &outbox->first : &outbox->others;
}

bool weft_outbox_take(WeftOutbox *outbox, WeftTime made_by_ps, WeftMessage *piece, void **owner)
{
    WeftParcelQueue *queue = choose_queue(outbox, made_by_ps);
    if (!queue->head)
        return false;
    WeftParcel *parcel = queue->head;
    *piece = parcel->message;
    if (piece->bytes <= parcel->piece_bytes) {
        *owner = parcel->owner;
        pop(queue);
        retire(outbox, parcel);
        return true;
    }
    piece->bytes = parcel->piece_bytes;
    piece->envelope.continues = true;
    if (!piece->envelope.is_endless)
        parcel->message.bytes -= piece->bytes;
    parcel->message.salt = weft_random_vary(piece->salt + 1, 0);
    if (parcel->next)
        push(queue, pop(queue));
    return true;
}

void weft_outbox_clear(WeftOutbox *outbox)
{
    WeftParcelQueue *queues[] = { &outbox->fresh, &outbox->first, &outbox->others };
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++)
        while (queues[i]->head)
            retire(outbox, pop(queues[i]));
    g_clear_pointer(&outbox->last_in_order, g_hash_table_unref);
}
