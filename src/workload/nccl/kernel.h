/* A collective as NCCL runs it. Each GPU has several *streams*, which do not wait for each other.
 * In each *turn* a stream waits for its inputs, works for a fixed time, and sends to its *outlets*.
 * Channels that take the same way make one *lane*. A GPU's pace sets the least time, and the
 * fabric can only add to it. */
#pragma once

#include "workload/nccl/costs.h"
#include "workload/nccl/teams.h"

enum {
    WEFT_MOST_OUTLETS = 3,
};

typedef enum {
    WEFT_OUT_TO_RANK,
    WEFT_OUT_TO_TEAM,     /* to each other rank of the sender's */
    WEFT_OUT_TO_SWITCHES, /* which answer the sender, once all of its rail have sent */
} WeftOutletKind;

typedef struct {
    WeftOutletKind kind;
    uint32_t rank;
    uint32_t stream, turn; /* that it is an input of */
    uint64_t bytes;
    uint32_t lead; /* how many messages like it may follow it on its way, in the same turn */
} WeftOutlet;

typedef struct {
    uint64_t input_count;
    uint32_t outlet_count;
    WeftOutlet outlets[WEFT_MOST_OUTLETS];
} WeftTurn;

typedef struct WeftNcclAlgorithm WeftNcclAlgorithm;

struct WeftKernel {
    const WeftNcclAlgorithm *algorithm;
    WeftProtocol protocol;
    WeftTeams teams;
    uint64_t candidates; /* a bit for each algorithm and protocol that it was chosen among */
    uint32_t channel_count, lane_count, stream_count;
    uint32_t turn_count;               /* in which a stream sends */
    uint64_t piece_bytes;              /* that it sends to a rank in one, flags included */
    uint64_t team_bytes, return_bytes; /* and to each of its team, on the way out and back */

    double launch_ps, turn_ps;
    double nvlink_ps;  /* from a turn's start until the next GPU has the piece */
    double network_ps; /* that a hop over the network takes beyond a turn and the fabric's delay */
    /* A stream's turns together; what the longest chain of messages adds to that, or in a ring
     * takes side by side with it; and how many of its hops cross the network. The times leave out
     * what those add. */
    double steady_ps, fill_ps;
    uint32_t crossing_count;
};

struct WeftNcclAlgorithm {
    WeftAlgorithm common; /* has no kind and no steps */
    uint32_t kinds;       /* a bit for each */
    bool needs_simple, uses_switches;
    bool is_ring; /* the chain's crossings slow every turn, instead of the first alone */
    /* Optional. The kernel has only its teams. An error says what the algorithm needs. */
    bool (*fits)(const WeftCollective *collective, const WeftKernel *kernel, GError **error);
    /* Fills in a kernel that has its algorithm, protocol and teams. */
    void (*plan)(const WeftCollective *collective, const WeftNcclCosts *costs, WeftKernel *kernel);
    /* Into a zeroed turn. False just past the stream's last. */
    bool (*turn)(const WeftCollective *collective, uint32_t rank, uint32_t stream, uint32_t index,
                 WeftTurn *turn);
};

/* In the order in which auto prefers equals. Ends with NULL. */
extern const WeftNcclAlgorithm *const weft_nccl_algorithms[];

/* Whether NCCL has that collective. MPI runs the others. */
bool weft_nccl_has(WeftCollectiveKind kind);
/* Gives the collective its kernel and algorithm: the quickest that the settings allow. */
bool weft_nccl_choose(WeftCollective *collective, GError **error);
/* The time on an idle fabric that a collective with a kernel would take, had that been chosen for
 * its present `bytes` and under these costs, one for each protocol. */
double weft_nccl_estimate_ps(const WeftCollective *collective, const WeftNcclCosts *costs);
void weft_kernel_free(WeftKernel *kernel);

/* The group in the switches of the ranks that have one place in their teams. */
uint32_t weft_rail_group(const WeftCollective *collective, uint32_t place);
/* What an outlet WEFT_OUT_TO_SWITCHES sends, but for its time, salt and envelope. */
WeftMessage weft_rail_message(const WeftCollective *collective, uint32_t rank, uint64_t bytes);
