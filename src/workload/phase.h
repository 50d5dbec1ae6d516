/* A collective as a few phases, each of many like messages between the same pairs of endpoints. A
 * backend that takes it so spends no time on each of them. */
#pragma once

#include "workload/message.h"

typedef struct {
    uint32_t source, destination; /* endpoints; a transfer within one is left out */
    uint64_t bytes;               /* in the whole phase */
} WeftTransfer;

/* Ranks of which each sends the same to every other. */
typedef struct {
    uint32_t first, count; /* in WeftPhase.members */
    uint64_t bytes;        /* for each ordered pair, in the whole phase */
} WeftClique;

/* A hop is one message's way from host to host, with the time to send it. */
typedef enum {
    WEFT_PACE_FREE,     /* no message waits for another */
    WEFT_PACE_RING,     /* each waits for one that came in, so the phase lasts at least its hops */
    WEFT_PACE_PIPELINE, /* the first piece makes the hops, and all the bytes follow it */
    /* The same two where the ranks keep a pace of their own, which `least_ps` gives. The delays of
     * the `crossings` add to `circuit_ps` in a ring, and to `delay_ps` in a pipeline. */
    WEFT_PACE_OWN_RING,
    WEFT_PACE_OWN_PIPELINE,
} WeftPace;

/* The longest chain of messages has `count` like this one, which cross the fabric. */
typedef struct {
    WeftTransfer message;
    double count;
} WeftCrossing;

/* Steps take no time of their own, even to reduce, unless the pace is the ranks' own. */
typedef struct {
    GArray *transfers; /* of WeftTransfer; a pair may stand more than once */
    GArray *cliques;   /* of WeftClique */
    GArray *members;   /* of endpoints, as uint32_t; one with several ranks stands that often */
    WeftPace pace;
    /* A clique's member at place p sends to one other at a time: in step s, from 1, all its bytes
     * for the one at (p + s) % count. `hops` is then the count of steps. Otherwise it sends to all
     * the others at once. */
    bool is_shifted;
    uint64_t hops;          /* on the longest chain of messages that wait for each other */
    uint64_t turns;         /* how many equal parts each pair's bytes are sent in; at least 1 */
    uint64_t message_count; /* that the steps would send between endpoints, pieces aside */

    /* The rest is for a pace of the ranks' own, whose messages are registered. */
    double least_ps;   /* in which the bytes are sent */
    double circuit_ps; /* the least for the longest chain, in a ring */
    double delay_ps;   /* beyond that, however long it takes */
    GArray *crossings; /* of WeftCrossing */
    GArray *combined;  /* of WeftMessage: for each group in the switches, all that one host gives */
} WeftPhase;

static inline const uint32_t *weft_clique_members(const WeftPhase *phase, WeftClique clique)
{
    return &g_array_index(phase->members, uint32_t, clique.first);
}

void weft_phase_init(WeftPhase *phase);
/* Makes it as new, and keeps its memory. */
void weft_phase_empty(WeftPhase *phase);
void weft_phase_clear(WeftPhase *phase);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftPhase, weft_phase_clear)

/* Both count `message_count` messages for each pair of different endpoints. */
void weft_phase_add_transfer(WeftPhase *phase, WeftTransfer transfer, uint64_t message_count);
/* Of the members from `first` on, which the caller has just appended. */
void weft_phase_add_clique(WeftPhase *phase, uint32_t first, uint64_t bytes,
                           uint64_t message_count);
