/* A collective as a few phases, each of many like messages between the same pairs of hosts. A
 * backend that takes it so spends no time on each of them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t source, destination; /* hosts; a transfer within one is left out */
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
} WeftPace;

typedef struct {
    GArray *transfers; /* of WeftTransfer */
    GArray *cliques;   /* of WeftClique */
    GArray *members;   /* of hosts, as uint32_t; one with several ranks stands that often */
    WeftPace pace;
    uint64_t hops;          /* on the longest chain of messages that wait for each other */
    uint64_t turns;         /* how many equal parts each pair's bytes are sent in; at least 1 */
    uint64_t message_count; /* that the steps would send between different hosts, pieces aside */
} WeftPhase;
