/* The messages that have reached one rank before it has taken them, counted by envelope. */
#pragma once

#include "workload/message.h"

typedef struct {
    uint64_t count;
    WeftTime latest_ps;
} WeftInboxEntry;

/* Empty when zeroed. It seldom holds more than one envelope, and that one needs no table. */
typedef struct {
    WeftInboxEntry at_hand;
    uint32_t key_at_hand, other_count;
    GHashTable *others;
} WeftInbox;

void weft_inbox_add(WeftInbox *inbox, WeftEnvelope envelope, WeftTime now_ps);
uint64_t weft_inbox_count(const WeftInbox *inbox, WeftEnvelope envelope);
/* If there are so many, takes them, and moves the clock on to the latest arrival. */
bool weft_inbox_take(WeftInbox *inbox, WeftEnvelope envelope, uint64_t count, WeftTime *clock_ps);
void weft_inbox_clear(WeftInbox *inbox);
