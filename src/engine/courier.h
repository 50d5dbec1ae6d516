/* Carries a window's mail between ranks, and finds when the next window starts. */
#pragma once

#include "engine/engine.h"

typedef struct {
    const WeftWorld *world;
    const bool *is_neighbour;
    WeftShipment *shipments;
    uint64_t *senders;    /* for each rank, how many that are not its neighbours have mail for it */
    GByteArray *received; /* in the last window, for any partition of this rank */
} WeftCourier;

void weft_courier_init(WeftCourier *courier, const WeftWorld *world, const bool *is_neighbour);
void weft_courier_clear(WeftCourier *courier);

/* Collective. Empties a mailbox for each rank, and returns the least of all ranks' earliest_ps. */
WeftTime weft_courier_exchange(WeftCourier *courier, WeftMailbox *mailboxes, WeftTime earliest_ps);
