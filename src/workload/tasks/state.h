/* The state of an execution, shared by the files of this folder. Everything that changes belongs to
 * one host, or to the partition that runs it. */
#pragma once

#include "base/memory.h"
#include "base/pair_key.h"
#include "workload/tasks/agenda.h"
#include "workload/tasks/execution.h"
#include "workload/tasks/matcher.h"
#include "workload/tasks/outbox.h"

/* An envelope's kind, with what its subject and object then are. */
typedef enum {
    WEFT_MAIL_COLLECTIVE, /* the call; the rank, or WEFT_NONE for the first on each host */
    WEFT_MAIL_PIECE,      /* the same, for a piece that the algorithm itself has cut */
    WEFT_MAIL_EAGER,      /* the send; its place among those between the two ranks */
    WEFT_MAIL_REQUEST,    /* the same */
    WEFT_MAIL_CLEAR,      /* the send; the receive that has matched it */
    WEFT_MAIL_DATA,       /* the same */
    WEFT_MAIL_RELAY,      /* as for the send's data, which the host of its nic is to send */
    WEFT_MAIL_LANDED,     /* the same: the data has reached another host of the node */
    WEFT_MAIL_FLOW,       /* the flow */
    WEFT_MAIL_DONE,       /* the send or flow */
    WEFT_MAIL_ACTIVATE,   /* the trigger */
    WEFT_MAIL_RELEASE,    /* a task that waits for a trigger */
    WEFT_MAIL_PART,       /* the call that goes in phases; the rank's task */
    WEFT_MAIL_KERNEL,     /* the call that NCCL runs; the rank, as the call counts them */
} WeftMailKind;

/* In place of a count of prerequisites. */
#define WEFT_TASK_BEGUN UINT32_MAX
#define WEFT_TASK_FINISHED (UINT32_MAX - 1)

typedef struct WeftParticipation WeftParticipation;

typedef struct {
    uint64_t repeat;
    uint32_t unfinished; /* tasks of this repeat */
    WeftTime first_cpu_free_ps, computing_until_ps, computed_ps, end_ps;
    WeftTime round_clock_ps; /* where one round of a lone collective leaves the next */
} WeftRankState;

typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) WeftExecutionCounts counts;
} WeftPartitionCounts;

typedef struct {
    WeftExecution *execution;
    const WeftTaskGraph *graph;
    WeftExecutionCounts *counts; /* its partition's */
    uint32_t number, first_rank;
    WeftTime now_ps, end_ps;
    uint64_t parcel_count;
    WeftParticipation *latest_participation; /* that was looked up; may be NULL */
    WeftAgenda agenda;
    GArray *departures;   /* NULL until it has one, and unless the backend takes flows */
    uint32_t latest_task; /* that has begun */
    WeftOutbox outbox;
    WeftMatcher matcher;
    WeftOutbox node_outbox;
    /* Each is NULL until weft_table makes it, and is keyed by weft_pair_key. */
    GHashTable *arrived_pieces; /* by source host and serial */
    GHashTable *early_sends;    /* by channel and place, counted from 1 */
    GHashTable *participations; /* by rank and call */
    GHashTable *kernel_calls;   /* likewise */
    GHashTable *cpus;           /* by rank and cpu, but for the first: when it is free */
} WeftTaskHost;

struct WeftExecution {
    const WeftTaskPlan *plan;
    const WeftWorld *world;
    uint32_t host_count, partition_count;
    WeftCarriage carriage;
    bool is_stopped;      /* no rank begins its tasks again */
    WeftTaskHost **hosts; /* NULL for one that has no rank, or is in another process */
    WeftRankState *ranks;
    uint32_t *prerequisites;    /* that each task still has */
    WeftTaskSpan *spans;        /* of each task, if the graph is timed */
    uint32_t *activations;      /* of each trigger, kept by the host of its first waiter */
    uint32_t *sent, *presented; /* on each channel, kept by its first rank and by its second */
    WeftPartitionCounts *partitions;
};

static inline GHashTable *weft_table(GHashTable **table, GDestroyNotify free_value)
{
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, free_value);
    return *table;
}

/* Those of a message add up to 0 once all have come. They may come in any order, and only the last
 * need say how many there are. */
static inline uint32_t weft_piece_weight(WeftEnvelope envelope)
{
    return envelope.continues ? 1 : -envelope.more_pieces;
}

/* mail.c: adds a piece to the balance under its message's key, and returns whether all have come.
 */
bool weft_count_piece(GHashTable **table, void *key, WeftEnvelope envelope);

/* execution.c: a copy of `ranks` that has those of all processes. Collective. */
WeftRankState *weft_execution_all_ranks(const WeftExecution *execution);

/* foresight.c: as WeftMessageSource.foresee_visits. */
void weft_execution_foresee(void *context, const WeftVisit *visits, size_t count);

/* progress.c: tasks and their edges. */
void weft_rank_begin(WeftTaskHost *host, uint32_t rank);
void weft_task_release(WeftTaskHost *host, uint32_t task);
void weft_task_finish(WeftTaskHost *host, uint32_t task);
/* Carries out those of a task's edges that have the effect. */
void weft_task_affect(WeftTaskHost *host, uint32_t task, WeftEffect effect);
void weft_trigger_activate(WeftTaskHost *host, uint32_t trigger);
/* Does all on the agenda up to then. */
void weft_host_catch_up(WeftTaskHost *host, WeftTime now_ps);

/* mail.c: messages between hosts. */
/* Takes over the parcel. */
void weft_mail_post(WeftTaskHost *host, WeftParcel *parcel);
/* The same, at its message's created_ps, which may lie ahead. */
void weft_mail_post_when_made(WeftTaskHost *host, WeftParcel *parcel);
/* From one of the host's slots to an endpoint. `bytes` is ignored for the kinds that carry none of
 * the application's. */
void weft_mail_send(WeftTaskHost *host, uint32_t slot, uint32_t destination, uint64_t bytes,
                    WeftMailKind kind, uint32_t subject, uint32_t object);
/* Notes a piece's arrival. Returns whether one of the application's messages is now whole. */
bool weft_mail_completes(WeftTaskHost *host, const WeftMessage *piece);
/* Follows that, for the same piece. */
void weft_mail_receive(WeftTaskHost *host, const WeftMessage *piece);
/* Frees the parcel. */
void weft_mail_receive_nearby(WeftTaskHost *host, WeftParcel *parcel);

/* protocol.c: sends, receives and flows. */
void weft_protocol_begin(WeftTaskHost *host, uint32_t index);
void weft_protocol_receive(WeftTaskHost *host, const WeftMessage *message);

/* participation.c: one rank's part in one collective. */
void weft_participation_begin(WeftTaskHost *host, uint32_t index);
void weft_participation_receive(WeftTaskHost *host, WeftEnvelope envelope);
/* As weft_mail_completes, for WEFT_MAIL_PIECE. */
bool weft_participation_completes(WeftTaskHost *host, const WeftMessage *piece);
/* Two passes of foresight.c, for a host's latest participation. */
void weft_participation_warm(const WeftTaskHost *host, const WeftEnvelope *arriving);
void weft_participation_warm_balance(const WeftParticipation *own, const WeftEnvelope *arriving);
/* Once its message has gone. */
void weft_participation_advance(WeftTaskHost *host, WeftParticipation *own);
/* Of a task that has begun: the messages that its step lacks, or 0 if it waits to send. */
uint64_t weft_participation_missing(const WeftTaskHost *host, uint32_t index);

/* kernel_call.c: the same, for a collective that NCCL runs. */
void weft_kernel_begin(WeftTaskHost *host, uint32_t index);
void weft_kernel_receive(WeftTaskHost *host, const WeftMessage *message);
/* Its streams that still wait for a message. */
uint64_t weft_kernel_missing(const WeftTaskHost *host, uint32_t index);

/* phased_call.c: the same, for a collective task that the backend takes in phases. */
bool weft_is_phased(const WeftTaskHost *host, uint32_t index);
void weft_phased_begin(WeftTaskHost *host, uint32_t index);
void weft_phased_finish(WeftTaskHost *host, uint32_t index);

/* departures.c: what waits until a backend that takes flows has sent a message. */
void weft_departures_await(WeftTaskHost *host, const WeftMessage *message,
                           WeftParticipation *owner);
void weft_departures_note(WeftTaskHost *host, const WeftMessage *message);
