/* The messages that have reached one rank before it has taken them, counted by envelope. */
#pragma once

#include "workload/message.h"

/* Empty when zeroed. */
typedef struct {
    GHashTable *arrivals;
} WeftInbox;

void weft_inbox_add(WeftInbox *inbox, WeftEnvelope envelope, WeftTime now_ps);
uint64_t weft_inbox_count(const WeftInbox *inbox, WeftEnvelope envelope);
/* If there are so many, takes them, and moves the clock on to the latest arrival. */
bool weft_inbox_take(WeftInbox *inbox, WeftEnvelope envelope, uint64_t count, WeftTime *clock_ps);
void weft_inbox_clear(WeftInbox *inbox);
