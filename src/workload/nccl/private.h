/* What NCCL's algorithms share. */
#pragma once

#include "workload/algorithms/algorithms.h"
#include "workload/nccl/kernel.h"

#include <math.h>

extern const WeftNcclAlgorithm weft_nccl_ring, weft_nccl_chain, weft_nccl_tree, weft_nccl_nvls,
    weft_nccl_nvls_tree, weft_nccl_in_switch, weft_nccl_pxn, weft_nccl_direct;

/* pace.c. Rates are of the user's data, in bytes a picosecond. */

typedef struct {
    double channels;               /* at work; the last may be partly filled */
    double all_channels;           /* the rate of those together */
    double nvlink;                 /* of one GPU; infinite if it has no team */
    double adapter, team_adapters; /* one, and all of a team's; infinite if there is one team */
    double lanes;                  /* of the adapters that the lanes use; likewise */
} WeftRates;

/* Sets the kernel's channels and lanes. A channel is called on for each `channel_bytes`. */
WeftRates weft_open_channels(const WeftCollective *collective, const WeftNcclCosts *costs,
                             double channel_bytes, WeftKernel *kernel);

/* A hop over NVLink takes no less than the link's own delay. */
double weft_nvlink_hop_ps(const WeftCollective *collective, double hop_ps);

typedef struct {
    uint32_t depth;            /* hops from the first sender to the last receiver */
    double hop_ps, network_ps; /* over NVLink and over the network, but for the bytes */
    double rate;               /* at which the whole vector goes through */
    bool waits_for_team;       /* a rank needs a whole piece from each of the others */
} WeftPipeline;

/* Cuts the vector into the turns that take least time, and sets the times of a kernel that has its
 * crossings. */
void weft_plan_pipeline(const WeftCollective *collective, const WeftNcclCosts *costs,
                        WeftPipeline pipeline, WeftKernel *kernel);

/* With its flags, and at least one byte. */
static inline uint64_t weft_sent_bytes(const WeftNcclCosts *costs, double data_bytes)
{
    return (uint64_t)ceil(data_bytes / costs->data_share);
}

/* Lanes are spread over a team's places, and so over its adapters. */
static inline uint32_t weft_head_place(const WeftKernel *kernel, uint32_t team, uint32_t lane)
{
    return lane * weft_team_size(&kernel->teams, team) / kernel->lane_count;
}

static inline void weft_add_outlet(WeftTurn *turn, WeftOutlet outlet)
{
    turn->outlets[turn->outlet_count++] = outlet;
}

/* Left to itself, NCCL does not use LL128 for sends. */
bool weft_allows_protocol(const WeftSettings *settings, WeftProtocol protocol, bool is_send);

/* A `fits`. */
bool weft_needs_equal_teams(const WeftCollective *collective, const WeftKernel *kernel,
                            GError **error);

/* phase.c */

/* Sets the phase's pace to the kernel's. */
void weft_pace_by_kernel(const WeftKernel *kernel, WeftPhase *phase);
/* Also adds the transfers of streams that send the same in every turn. */
void weft_add_streams(const WeftCollective *collective, WeftPhase *phase);
void weft_add_team(const WeftCollective *collective, uint32_t team, uint64_t bytes,
                   uint64_t message_count, WeftPhase *phase);
/* The longest chain goes from one rank to the other so many times. */
void weft_add_crossing(const WeftCollective *collective, uint32_t rank, uint32_t peer, double count,
                       WeftPhase *phase);
