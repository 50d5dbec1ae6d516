/* A collective operation, and the algorithms that turn it into each rank's sends and receives. An
 * algorithm computes a step when asked for it, so no schedule is ever stored. */
#pragma once

#include "config/settings.h"
#include "fabric/fabric.h"
#include "workload/message.h"
#include "workload/phase.h"
#include "workload/seats.h"

/* A collective's `bytes` is the whole vector, unless said here to be a block. There is a block for
 * each rank, as in the counts that MPI's calls take. */
typedef enum {
    WEFT_NO_COLLECTIVE,
    WEFT_ALLREDUCE,
    WEFT_BROADCAST,
    WEFT_BARRIER,  /* each message */
    WEFT_ALLTOALL, /* the block that each rank has for each other */
    WEFT_REDUCE,
    WEFT_GATHER,         /* the block that each rank gives */
    WEFT_SCATTER,        /* the block that each rank gets */
    WEFT_ALLGATHER,      /* the block that each rank gives */
    WEFT_REDUCE_SCATTER, /* the block that each rank gets */
    WEFT_SCAN,           /* inclusive; an exclusive one sends the same messages */
    WEFT_COLLECTIVE_KIND_COUNT,
} WeftCollectiveKind;

/* As in traffic.pattern. */
const char *weft_collective_name(WeftCollectiveKind kind);
bool weft_collective_has_blocks(WeftCollectiveKind kind);

typedef struct WeftAlgorithm WeftAlgorithm;
typedef struct WeftKernel WeftKernel;

/* What a library takes the links to be, when it plans. */
typedef struct {
    double bits_per_s;      /* of an adapter */
    WeftTime latency_ps;    /* of a short message across the fabric */
    double node_bits_per_s; /* 0 if nodes have no links of their own */
    WeftTime node_delay_ps;
    double taper;      /* how much less a switch's hosts can send to distant ones, all at once */
    double collisions; /* how much less again, as their paths fall unevenly on its links */
    WeftTime gap_ps;   /* between an adapter's messages */
    /* MPI copies a message up to a size, and asks before it sends a longer one. */
    uint64_t eager_bytes;
    double copy_ps_a_byte;
    WeftTime rendezvous_ps;
} WeftLinkCosts;

/* Where blocks differ in size: a rank's own, as its kind defines a block. Under alltoall, its
 * totals to and from all ranks, itself included. */
typedef struct {
    uint64_t given, taken;
} WeftRankBytes;

typedef struct {
    WeftCollectiveKind kind;
    uint32_t rank_count, root;   /* a lone rank takes no steps */
    const uint32_t *hosts;       /* of each rank; several may share one */
    const WeftSeat *seats;       /* of each rank */
    uint64_t bytes;              /* see the kinds; with none, only a barrier takes steps */
    const WeftRankBytes *uneven; /* for each rank, or NULL; `bytes` is then a sum of them all */
    uint32_t communicator;       /* tells the groups of one workload apart */
    uint32_t grain_bytes;        /* see WeftCarriage */
    /* Has no dimensions unless the ranks are all the hosts of a mesh or torus, in their order. */
    WeftGrid grid;
    const WeftFabric *fabric; /* the whole machine, intact */
    const WeftTime *down_ps;  /* when each port fails, or WEFT_NEVER; may be NULL */
    uint64_t seed;
    const WeftSettings *settings; /* of its class of traffic */
    WeftLinkCosts links;
    bool is_subgroup; /* of an application's ranks */
    /* The rest is set by weft_collective_choose. */
    WeftKernel *kernel; /* NULL unless NCCL runs it; see workload/nccl/kernel.h */
    const WeftAlgorithm *algorithm;
    uint32_t ranks_per_node;             /* see weft_ranks_per_node */
    const WeftAlgorithm *rail_algorithm; /* that `rails` takes between nodes, if it fits */
} WeftCollective;

typedef enum {
    WEFT_STEP_NOTHING,
    WEFT_STEP_SEND,    /* the rank goes on once the backend has taken the message */
    WEFT_STEP_RECEIVE, /* waits for `count` messages with the tag, from whichever ranks */
} WeftStepKind;

typedef struct {
    WeftStepKind kind;
    uint32_t tag; /* below WEFT_TAG_COUNT */
    uint64_t count;

    /* The rest is for sends. */
    WeftAddressing addressing;
    uint32_t peer; /* a rank, whose host becomes the message's destination */
    uint32_t more_receivers;
    uint8_t route, phase;    /* as in WeftMessage */
    bool continues;          /* as in WeftEnvelope */
    uint32_t earlier_pieces; /* of the same message */
    /* Tells apart the messages in pieces that a rank has under way to one peer. WEFT_NONE if the
     * peer gets just one, whose pieces come from several ranks. */
    uint32_t series;
    /* Where the bytes lie in the sender's buffer, and go in the receiver's. Under alltoall a buffer
     * has a block for each rank to send, then one for each to receive, then space for transit.
     * Offsets wrap round at the end of a buffer. */
    uint64_t bytes, from_offset, to_offset;
    uint64_t run_bytes, gap_bytes; /* unless 0, they lie in runs with gaps between */
    bool is_signal;                /* the bytes mean nothing */
    bool reduces; /* the receiver combines them with its own, instead of copying them */
} WeftStep;

/* collective.algorithm=auto takes the first of the machine's algorithms that suits and fits, or
 * else the quickest such of the general ones. */
struct WeftAlgorithm {
    const char *name;
    WeftCollectiveKind kind;
    /* A rank's step at some index from 0, into a zeroed `step`. False just past its last. */
    bool (*step)(const WeftCollective *collective, uint32_t rank, uint64_t index, WeftStep *step);
    /* Optional. An error says what the algorithm needs, as in "it needs a mesh or torus". */
    bool (*fits)(const WeftCollective *collective, GError **error);
    /* Optional. Whether auto may choose it. */
    bool (*suits)(const WeftCollective *collective);
    /* The even steps and the odd ones do not wait for each other, and take turns to send. */
    bool has_two_streams;
    /* Each rank has one message under way to every other at once, and waits for all of theirs. */
    bool joins_all_pairs;
    /* Optional: the same messages as phases, from index 0, each begun when the one before has ended
     * everywhere. It fills an empty phase, and returns false just past the last. */
    bool (*phase)(const WeftCollective *collective, uint32_t index, WeftPhase *phase);
    /* Optional. False if this call is better left as messages. */
    bool (*suits_phases)(const WeftCollective *collective);
    /* For a pipeline whose first ranks finish early: its steps in a few pieces. Phases would hold
     * those ranks back, so flows take these unless the call is all that the ranks do. */
    bool (*abridged_step)(const WeftCollective *collective, uint32_t rank, uint64_t index,
                          WeftStep *step);
};

/* What phases and messages name a rank by: see fabric/endpoint.h. */
static inline uint32_t weft_rank_endpoint(const WeftCollective *collective, uint32_t rank)
{
    return weft_endpoint(collective->hosts[rank],
                         collective->seats ? collective->seats[rank].slot : 0);
}

/* It has one rank or nothing to move, and its algorithm must not be asked for steps. */
bool weft_collective_is_idle(const WeftCollective *collective);
bool weft_collective_has_phases(const WeftCollective *collective);

/* Once for a workload: refuses a collective.algorithm that none of its kinds has. `kinds` has the
 * bit 1 << kind for each. `machines_own` may be NULL, and ends with one. */
bool weft_collective_check_algorithm(const WeftSettings *settings, uint32_t kinds,
                                     const WeftAlgorithm *const *machines_own, GError **error);
/* Sets the algorithm: that of collective.algorithm if the kind has it, or else what auto takes.
 * Fails if the named one does not fit. */
bool weft_collective_choose(WeftCollective *collective, const WeftAlgorithm *const *machines_own,
                            GError **error);
/* Frees what that has set. */
void weft_collective_clear(WeftCollective *collective);

/* What nccl-tests divides by the time of a round for its two bandwidths. The second is what a rank
 * sends under the best algorithm on hosts. */
double weft_collective_algorithm_bytes(const WeftCollective *collective);
double weft_collective_bus_bytes(const WeftCollective *collective);
