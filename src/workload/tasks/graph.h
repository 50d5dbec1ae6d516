/* What an application does: for each rank, tasks and the order among them. Traces, motifs and
 * collectives all become one of these, through builder.h. It never changes once built. */
#pragma once

#include "workload/collective.h"

#define WEFT_ANY_SOURCE UINT32_MAX
#define WEFT_ANY_TAG UINT64_MAX
#define WEFT_ENDLESS UINT64_MAX /* bytes of a flow */
#define WEFT_WORLD 0u           /* the communicator of all ranks, in their order */

#define WEFT_MAX_RANKS (1u << 24)
#define WEFT_MAX_TASKS (1u << 30)
#define WEFT_MAX_TASK_BYTES (UINT64_C(1) << 50)
#define WEFT_MAX_TASK_PS INT64_C(1000000000000000000) /* and of all that one rank computes */

typedef enum {
    WEFT_TASK_COMPUTE, /* of no duration, it only joins edges, and needs no cpu */
    WEFT_TASK_SEND,
    WEFT_TASK_RECEIVE,
    WEFT_TASK_COLLECTIVE,
    WEFT_TASK_FLOW, /* a send that needs no receive; it finishes when it is acknowledged */
} WeftTaskKind;

/* A field that does not apply is 0. */
typedef struct {
    WeftTaskKind kind : 6;
    WeftCollectiveKind collective : 6;
    bool is_uneven : 1;      /* a collective whose ranks give `bytes` and take `taken_bytes` */
    bool is_synchronous : 1; /* a send that waits for its receive, however short it is */
    bool is_unsolicited : 1; /* a send that never does, and finishes when it is acknowledged */
    bool is_in_order : 1;    /* a flow that follows the earlier such ones to its host */
    union {
        uint16_t cpu; /* computations on one cpu of a rank take turns */
        uint16_t nic; /* which of its node's hosts a send leaves by, and arrives at */
    };
    uint32_t rank;
    /* The other end, as a rank of the whole job, whatever the communicator. For a collective, the
     * root as a position in its communicator. */
    uint32_t peer;
    uint32_t communicator;
    union {
        uint64_t tag;
        uint64_t taken_bytes;
    };
    uint64_t bytes;    /* for a collective, as in WeftCollective */
    WeftTime time_ps;  /* how long a computation takes; a flow's earliest start */
    const char *label; /* may be NULL */
    uint32_t line;     /* of the file; 0 if it has none */
    /* Set by the builder. */
    union {
        uint32_t call;    /* which of the graph's a collective is part of */
        uint32_t channel; /* the same for all sends from one rank to one peer */
    };
} WeftTask;

typedef enum {
    WEFT_AFTER_FINISH,
    WEFT_AFTER_START,
} WeftEdgeKind;

typedef enum {
    WEFT_TRIGGER_ONESHOT,   /* the first activation releases all that wait; later ones do nothing */
    WEFT_TRIGGER_MULTISHOT, /* each activation releases the next that waits */
    WEFT_TRIGGER_BARRIER,   /* the count-th activation releases all */
} WeftTriggerKind;

typedef struct {
    WeftTriggerKind kind;
    uint32_t count;  /* for a barrier */
    uint64_t number; /* by which the user knows it */
} WeftTrigger;

/* What follows from a task. */
typedef enum {
    WEFT_FINISH_RELEASES, /* a task of the same rank */
    WEFT_START_RELEASES,
    WEFT_FINISH_ACTIVATES,  /* a trigger */
    WEFT_ARRIVAL_ACTIVATES, /* a trigger, when a flow has reached its destination whole */
} WeftEffect;

typedef struct {
    uint32_t target : 30;
    WeftEffect effect : 2;
} WeftEdge;

static inline bool weft_edge_releases(WeftEdge edge)
{
    return edge.effect == WEFT_FINISH_RELEASES || edge.effect == WEFT_START_RELEASES;
}

/* The edges of item i are those from first[i] up to first[i + 1], in the order of their adding. */
typedef struct {
    uint32_t *first;
    WeftEdge *edges;
} WeftEdges;

typedef struct {
    uint32_t size;
    uint32_t *ranks;
    bool is_pair; /* its broadcasts are plain messages from its first rank to its second */
    /* If it has any, it is a crew: once its ranks have joined a call, these other communicators
     * all carry it out, in step. Only a backend that takes flows can run one. */
    uint32_t group_count;
    uint32_t *groups;
} WeftCommunicator;

void weft_communicator_clear(WeftCommunicator *communicator);

/* The k-th collective that each member of a communicator has on it. */
typedef struct {
    WeftCollectiveKind kind;
    uint32_t communicator, root;
    uint64_t bytes;        /* the most that any member gave; if uneven, as in WeftCollective */
    WeftRankBytes *uneven; /* for each member, or NULL */
} WeftCall;

/* Something that a trace held and the graph leaves out or only approximates. */
typedef struct {
    const char *what;
    uint64_t count;
} WeftOmission;

typedef struct {
    const char *origin; /* the file or motif */
    uint32_t rank_count, task_count, communicator_count, call_count, trigger_count, omission_count;
    uint32_t channel_count;
    uint32_t last_nic; /* that any send names */
    uint64_t repeats;  /* a rank begins its tasks again when it has finished them all */
    bool is_endless;   /* some flow is */
    bool is_timed;     /* an execution notes when each task begins and ends */
    /* Of each rank: itself, or the one whose tasks stand for its own. May be NULL. */
    uint32_t *stand_ins;

    /* Those of rank r run from first_task[r] up to first_task[r + 1], in the order of their adding.
     * So a task's index here is not the builder's number for it. */
    WeftTask *tasks;
    uint32_t *first_task;
    WeftEdges effects;             /* of each task */
    uint32_t *prerequisite_counts; /* of each task: edges and triggers */
    uint32_t *positions; /* of each collective task's rank in its communicator; NULL if none */

    WeftCommunicator *communicators;
    WeftCall *calls;
    WeftTrigger *triggers;
    WeftEdges waiters; /* of each trigger */
    WeftOmission *omissions;
    GPtrArray *uneven_sizes; /* owns those of the calls */
    GStringChunk *strings;
} WeftTaskGraph;

void weft_task_graph_free(WeftTaskGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTaskGraph, weft_task_graph_free)

/* Such as "receive from 5 with tag 0 (l3, line 12)". The caller frees it. */
char *weft_task_describe(const WeftTask *task);
