/* Finds the packets that wait in switches. */
#pragma once

#include "network/state.h"

typedef struct {
    const WeftZone *zone;
    uint32_t device;
    const WeftPacket *packet;
    /* What it waits for: an output that it has chosen, or else WEFT_NONE. */
    uint32_t output;
    /* Behind the head of a FIFO it waits for that packet, and `output` is that packet's. */
    const WeftPacket *leader;
    bool is_undecided; /* itself: it waits for room on any of its candidates */
} WeftWaiter;

/* Visits this rank's, in an order that does not depend on the partitions. */
void weft_visit_waiters(const WeftNetwork *network,
                        void (*visit)(void *context, const WeftWaiter *waiter), void *context);
