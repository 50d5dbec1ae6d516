/* The messages that one host has yet to hand to the backend. They go in pieces, so that a long
 * one holds nothing up, and costs no more memory than a short one. */
#pragma once

#include "workload/message.h"

typedef enum {
    WEFT_GO_FIRST,
    WEFT_GO_IN_TURNS, /* after each piece it goes to the back */
    WEFT_GO_IN_ORDER, /* the same, once those of this kind between the same ends have gone */
} WeftPrecedence;

typedef struct WeftParcel {
    struct WeftParcel *next;
    WeftMessage message; /* its bytes are those that are left, or WEFT_ENDLESS */
    uint64_t piece_bytes;
    WeftPrecedence precedence;
    void *owner;                 /* who is to hear when it has gone; may be NULL */
    struct WeftParcel *follower; /* that waits for it to go */
} WeftParcel;

typedef struct {
    WeftParcel *head, *tail;
} WeftParcelQueue;

/* Empty when zeroed. */
typedef struct {
    WeftParcelQueue fresh; /* still within host.delay of their making */
    WeftParcelQueue first, others;
    GHashTable *last_in_order; /* by both ends, where later parcels must wait; may be NULL */
    uint32_t cut_count;
} WeftOutbox;

/* The caller writes its message. To copy one that has just been written would stall the processor.
 */
static inline WeftParcel *weft_parcel_new(uint64_t piece_bytes, WeftPrecedence precedence,
                                          void *owner)
{
    WeftParcel *parcel = g_new(WeftParcel, 1);
    parcel->piece_bytes = piece_bytes;
    parcel->precedence = precedence;
    parcel->owner = owner;
    parcel->follower = NULL;
    return parcel;
}

/* Takes over the parcel. */
void weft_outbox_add(WeftOutbox *outbox, WeftParcel *parcel);
/* The next piece, of a message made by `made_by_ps` if there is one. False if the outbox is empty.
 * Sets `owner` if the piece is a parcel's last. */
bool weft_outbox_take(WeftOutbox *outbox, WeftTime made_by_ps, WeftMessage *piece, void **owner);
void weft_outbox_clear(WeftOutbox *outbox);

static inline bool weft_outbox_is_empty(const WeftOutbox *outbox)
{
    return !outbox->fresh.head && !outbox->first.head && !outbox->others.head;
}
