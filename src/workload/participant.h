/* One rank's way through one collective. It holds only its position in the schedule. */
#pragma once

#include "workload/collective.h"
#include "workload/inbox.h"

typedef struct {
    const WeftCollective *collective;
    uint32_t rank;
    bool is_abridged;  /* it takes the algorithm's abridged steps */
    uint64_t instance; /* the same at every rank, and different for the next collective */
    WeftTime clock_ps; /* when it began, or when the last message that it has taken arrived */
    uint64_t next_index;
    WeftStep step; /* at which it stands; of no kind at the start and the end */
    /* The same two for the other stream, if the algorithm has one. */
    uint64_t other_index;
    WeftStep other_step;
} WeftParticipant;

/* Goes on as far as the inbox allows. Returns the kind of step that it stops at, which is
 * WEFT_STEP_NOTHING once it has finished. */
WeftStepKind weft_participant_advance(WeftParticipant *participant, WeftInbox *inbox);

/* Carries out the send at which it stands. */
void weft_participant_send(WeftParticipant *participant, WeftMessage *message);

/* Of the receive at which it stands: how many messages have yet to come. */
uint64_t weft_participant_missing(const WeftParticipant *participant, const WeftInbox *inbox);
