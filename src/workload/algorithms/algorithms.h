/* The collective algorithms that run on hosts, and the arithmetic of ranks that they share. */
#pragma once

#include "workload/collective.h"

extern const WeftAlgorithm weft_allreduce_doubling, weft_allreduce_ring, weft_allreduce_dimensions,
    weft_allreduce_halving_doubling, weft_allreduce_double_tree, weft_allreduce_tree;
extern const WeftAlgorithm weft_broadcast_binomial, weft_broadcast_pipeline,
    weft_broadcast_dimensions, weft_broadcast_scatter_allgather;
extern const WeftAlgorithm weft_barrier_dissemination;
extern const WeftAlgorithm weft_alltoall_direct, weft_alltoall_two_phase, weft_alltoall_pairwise,
    weft_alltoall_bruck;
extern const WeftAlgorithm weft_reduce_pipeline, weft_reduce_scatter_gather, weft_reduce_binomial;
extern const WeftAlgorithm weft_gather_direct, weft_gather_binomial;
extern const WeftAlgorithm weft_scatter_direct, weft_scatter_binomial;
extern const WeftAlgorithm weft_allgather_ring, weft_allgather_doubling, weft_allgather_bruck;
extern const WeftAlgorithm weft_reduce_scatter_ring, weft_reduce_scatter_halving,
    weft_reduce_scatter_bruck;
extern const WeftAlgorithm weft_uneven_direct; /* for every kind that has blocks */
extern const WeftAlgorithm weft_scan_pipeline, weft_scan_doubling;
extern const WeftAlgorithm weft_allreduce_rails, weft_allgather_rails, weft_reduce_scatter_rails,
    weft_alltoall_rails;

/* All of them, in the order in which auto prefers equals. Ends with NULL. */
extern const WeftAlgorithm *const weft_host_algorithms[];

/* On an idle fabric; infinite for an algorithm that auto does not weigh against others. */
double weft_estimate_ps(const WeftAlgorithm *algorithm, const WeftCollective *collective);

/* Whether halving and doubling send a word of readiness before each exchange. */
bool weft_butterfly_asks(const WeftCollective *collective);

/* What the ranks of one rail do among themselves, under `rails`. It has no hosts. */
WeftCollective weft_rail_of(const WeftCollective *collective, uint32_t rail);
/* The ways to do that, up to a NULL, and the quickest. */
extern const WeftAlgorithm *const weft_rail_algorithms[];
const WeftAlgorithm *weft_choose_rail_algorithm(const WeftCollective *collective);

/* A `phase` for ranks that keep in step: what they all send at one index of their steps. */
bool weft_phase_of_step(const WeftCollective *collective, uint32_t index, WeftPhase *phase);
/* The other step that joins the same pairs, or else this one. The first of two such takes both into
 * its phase, and the second's is empty. */
uint64_t weft_twin_step(const WeftAlgorithm *algorithm, const WeftCollective *collective,
                        uint64_t index);

/* The ranks of `own` are every `stride`-th of `whole`, from `first`. */
typedef struct {
    const WeftAlgorithm *algorithm;
    const WeftCollective *whole, *own;
    uint32_t first, stride;
} WeftSubset;

/* Adds one rank's send of a step that is no second twin. False if it has no such step. */
bool weft_phase_add_step(WeftPhase *phase, WeftSubset subset, uint32_t rank, uint64_t index,
                         uint64_t twin);
/* A `suits_phases`. Under contention ranks drift apart, which only messages show. A few cost little
 * as flows. */
bool weft_has_many_ranks(const WeftCollective *collective);

/* Ranks that differ in one coordinate lie `stride` apart. */
typedef struct {
    uint32_t side, stride;
} WeftAxisOfRanks;

typedef struct {
    uint32_t count;
    WeftAxisOfRanks axes[WEFT_MAX_DIMENSIONS + 1];
} WeftRankLayout;

static inline WeftRankLayout weft_ranks_in_a_row(const WeftCollective *collective)
{
    return (WeftRankLayout){ 1, { { collective->rank_count, 1 } } };
}

/* The hosts of one switch, if there are several, make the first axis. */
WeftRankLayout weft_ranks_on_the_grid(const WeftCollective *collective);
/* Of the grid's own; the first of equals. */
WeftAxisOfRanks weft_longest_axis(const WeftCollective *collective);

/* 1 unless the ranks come node by node, equally many to each and in the same places. */
uint32_t weft_ranks_per_node(const WeftSeat *seats, uint32_t rank_count);

static inline void weft_phase_add_member(WeftPhase *phase, const WeftCollective *collective,
                                         uint32_t rank)
{
    uint32_t endpoint = weft_rank_endpoint(collective, rank);
    g_array_append_val(phase->members, endpoint);
}

/* Adds a clique of the ranks of one line. */
void weft_phase_add_line(WeftPhase *phase, const WeftCollective *collective, WeftAxisOfRanks axis,
                         uint32_t first_rank, uint64_t bytes, uint64_t message_count);

/* A `fits` for algorithms that need a grid. */
bool weft_needs_a_grid(const WeftCollective *collective, GError **error);

static inline uint32_t weft_place_on(WeftAxisOfRanks axis, uint32_t rank)
{
    return rank / axis.stride % axis.side;
}

/* The rank of the same line at another place, which may lie beyond the end and then wraps. */
static inline uint32_t weft_rank_at(WeftAxisOfRanks axis, uint32_t rank, uint32_t place)
{
    return rank + (place % axis.side - weft_place_on(axis, rank)) * axis.stride;
}

static inline void weft_phase_add_pair(WeftPhase *phase, const WeftCollective *collective,
                                       uint32_t rank, uint32_t peer, uint64_t bytes,
                                       uint64_t message_count)
{
    WeftTransfer transfer = { weft_rank_endpoint(collective, rank),
                              weft_rank_endpoint(collective, peer), bytes };
    weft_phase_add_transfer(phase, transfer, message_count);
}

static inline void weft_shift(WeftPhase *phase, uint32_t member_count)
{
    phase->is_shifted = true;
    phase->hops = member_count - 1;
}

static inline void weft_pace_as_ring(WeftPhase *phase, uint64_t turns)
{
    phase->pace = WEFT_PACE_RING;
    phase->hops = phase->turns = turns;
}

static inline uint32_t weft_place_from_root(const WeftCollective *collective, uint32_t rank)
{
    return (rank + collective->rank_count - collective->root) % collective->rank_count;
}

/* How often 1 must be doubled to reach a count of 2 or more. */
static inline uint32_t weft_doublings(uint32_t count)
{
    return g_bit_storage(count - 1);
}

/* A piece is one grain. */
static inline uint64_t weft_piece_count(const WeftCollective *collective)
{
    return (collective->bytes + collective->grain_bytes - 1) / collective->grain_bytes;
}

static inline void weft_pace_as_pipeline(WeftPhase *phase, uint64_t hops, uint64_t pieces)
{
    phase->pace = WEFT_PACE_PIPELINE;
    phase->hops = hops;
    phase->turns = pieces;
}

static inline WeftStep weft_send_step(uint32_t peer, uint64_t tag, uint64_t offset, uint64_t bytes)
{
    return (WeftStep){ .kind = WEFT_STEP_SEND,
                       .tag = tag % WEFT_TAG_COUNT,
                       .peer = peer,
                       .bytes = bytes,
                       .from_offset = offset,
                       .to_offset = offset };
}

/* Fills a zeroed step in place: there is one for each packet, and a copy would stall on the stores.
 */
static inline void weft_send_piece(const WeftCollective *collective, uint32_t peer, uint64_t tag,
                                   uint64_t piece, WeftStep *step)
{
    uint64_t offset = piece * collective->grain_bytes, left_bytes = collective->bytes - offset;
    step->kind = WEFT_STEP_SEND;
    step->tag = tag % WEFT_TAG_COUNT;
    step->peer = peer;
    step->continues = left_bytes > collective->grain_bytes;
    step->earlier_pieces = (uint32_t)piece;
    step->bytes = MIN(left_bytes, collective->grain_bytes);
    step->from_offset = step->to_offset = offset;
}

static inline WeftStep weft_receive_step(uint64_t tag, uint64_t count)
{
    return (WeftStep){ .kind = WEFT_STEP_RECEIVE, .tag = tag % WEFT_TAG_COUNT, .count = count };
}
