/* How long each algorithm takes on an idle fabric, as in the table of docs/workloads.md. */
#include "workload/algorithms/algorithms.h"

#include <math.h>

/* Ranks that all talk to distant ones at once contend a little, even in a full tree. */
static const double least_contention = 1.05;

/* A collective, with what its messages cost. */
typedef struct {
    const WeftCollective *collective;
    WeftLinkCosts links;
    double ranks, bytes; /* of the whole vector */
    double byte_ps, far_byte_ps;
    double collisions; /* the factor in far_byte_ps that is owed to them */
} Case;

static double latency_ps(const Case *own, double bytes)
{
    const WeftLinkCosts *links = &own->links;
    double eager_bytes = (double)links->eager_bytes;
    return (double)links->latency_ps + fmin(bytes, eager_bytes) * links->copy_ps_a_byte +
           (bytes > eager_bytes ? (double)links->rendezvous_ps : 0);
}

/* To a neighbour. */
static double near_ps(const Case *own, double bytes)
{
    return latency_ps(own, bytes) + bytes * own->byte_ps;
}

static double far_ps(const Case *own, double bytes)
{
    return latency_ps(own, bytes) + bytes * own->far_byte_ps;
}

/* Of messages that follow each other from one rank. */
static double train_ps(const Case *own, double count, double bytes)
{
    return count * fmax(bytes * own->byte_ps, (double)own->links.gap_ps);
}

static double piece_bytes(const Case *own)
{
    return fmin(own->bytes, own->collective->grain_bytes);
}

static double pieces_ps(const Case *own)
{
    return train_ps(own, own->bytes / piece_bytes(own), piece_bytes(own));
}

static double ring_pass_ps(const Case *own)
{
    return (own->ranks - 1) * near_ps(own, own->bytes / own->ranks);
}

static double two_ring_passes_ps(const Case *own)
{
    return 2 * ring_pass_ps(own);
}

static double rings_of_grid_ps(const Case *own)
{
    WeftRankLayout layout = weft_ranks_on_the_grid(own->collective);
    double sum_ps = 0, bytes = own->bytes;
    for (uint32_t i = 0; i < layout.count; i++) {
        bytes /= layout.axes[i].side;
        sum_ps += 2 * (layout.axes[i].side - 1) * near_ps(own, bytes);
    }
    return sum_ps;
}

/* Each stage moves twice the blocks of the one before, until all have been moved. */
static double stages_ps(const Case *own, double block_count)
{
    double sum_ps = 0;
    for (uint64_t held = 1; (double)held < block_count; held *= 2)
        sum_ps +=
            far_ps(own, fmin((double)held, block_count - (double)held) * own->bytes / block_count);
    return sum_ps;
}

static double bruck_ps(const Case *own)
{
    return stages_ps(own, own->ranks);
}

static double member_count(const Case *own)
{
    return exp2(floor(log2(own->ranks)));
}

static double folding_ps(const Case *own)
{
    return member_count(own) < own->ranks ? 2 * far_ps(own, own->bytes) : 0;
}

static double asking_ps(const Case *own)
{
    return weft_butterfly_asks(own->collective) ? floor(log2(own->ranks)) * latency_ps(own, 1) : 0;
}

static double doubling_ps(const Case *own)
{
    return floor(log2(own->ranks)) * far_ps(own, own->bytes) + folding_ps(own) + asking_ps(own);
}

static double halving_ps(const Case *own)
{
    return stages_ps(own, member_count(own)) + folding_ps(own) + asking_ps(own);
}

static double halving_doubling_ps(const Case *own)
{
    return 2 * halving_ps(own) - folding_ps(own);
}

static double binomial_ps(const Case *own)
{
    return floor(log2(own->ranks)) * latency_ps(own, own->bytes) +
           ceil(log2(own->ranks)) * own->bytes * own->far_byte_ps;
}

/* Each tree has half of the bytes, so a collision costs half as much. */
static double double_tree_ps(const Case *own)
{
    double byte_ps = own->far_byte_ps * (1 + 1 / own->collisions) / 2;
    return 2 * (ceil(log2(own->ranks)) * near_ps(own, piece_bytes(own)) +
                pieces_ps(own) * byte_ps / own->byte_ps);
}

static double pipeline_ps(const Case *own)
{
    return (own->ranks - 1) * near_ps(own, piece_bytes(own)) + pieces_ps(own);
}

/* The root sends each piece along every axis. */
static double pipelines_of_grid_ps(const Case *own)
{
    WeftRankLayout layout = weft_ranks_on_the_grid(own->collective);
    double sum_ps = 0;
    for (uint32_t i = 0; i < layout.count; i++)
        sum_ps += (layout.axes[i].side - 1) * near_ps(own, piece_bytes(own)) + pieces_ps(own);
    return sum_ps;
}

/* Only one subtree at a time has long messages. */
static double tree_of_blocks_ps(const Case *own)
{
    Case alone = *own;
    alone.far_byte_ps = least_contention * own->byte_ps;
    return bruck_ps(&alone);
}

static double scatter_allgather_ps(const Case *own)
{
    return tree_of_blocks_ps(own) + ring_pass_ps(own);
}

static double scatter_gather_ps(const Case *own)
{
    return bruck_ps(own) + tree_of_blocks_ps(own);
}

static double direct_ps(const Case *own)
{
    double block_bytes = own->bytes / own->ranks;
    return latency_ps(own, block_bytes) + train_ps(own, own->ranks - 1, block_bytes);
}

static double rails_ps(const Case *own)
{
    const WeftCollective *collective = own->collective;
    double share = 1 - 1.0 / collective->ranks_per_node;
    double node_ps = (double)own->links.node_delay_ps +
                     weft_sending_ps(share * own->bytes, own->links.node_bits_per_s);
    WeftCollective rail = weft_rail_of(collective, 0);
    return (collective->kind == WEFT_ALLREDUCE ? 2 : 1) * node_ps +
           weft_estimate_ps(collective->rail_algorithm, &rail);
}

static const struct {
    const WeftAlgorithm *algorithm;
    double (*time_ps)(const Case *own);
} formulas[] = {
    { &weft_allreduce_rails, rails_ps },
    { &weft_allreduce_dimensions, rings_of_grid_ps },
    { &weft_allreduce_ring, two_ring_passes_ps },
    { &weft_allreduce_doubling, doubling_ps },
    { &weft_allreduce_halving_doubling, halving_doubling_ps },
    { &weft_allreduce_double_tree, double_tree_ps },
    { &weft_broadcast_pipeline, pipeline_ps },
    { &weft_broadcast_dimensions, pipelines_of_grid_ps },
    { &weft_broadcast_binomial, binomial_ps },
    { &weft_broadcast_scatter_allgather, scatter_allgather_ps },
    { &weft_reduce_pipeline, pipeline_ps },
    { &weft_reduce_scatter_gather, scatter_gather_ps },
    { &weft_reduce_binomial, binomial_ps },
    { &weft_gather_direct, direct_ps },
    { &weft_gather_binomial, tree_of_blocks_ps },
    { &weft_scatter_direct, direct_ps },
    { &weft_scatter_binomial, tree_of_blocks_ps },
    { &weft_allgather_rails, rails_ps },
    { &weft_allgather_ring, ring_pass_ps },
    { &weft_allgather_doubling, halving_ps },
    { &weft_allgather_bruck, bruck_ps },
    { &weft_reduce_scatter_rails, rails_ps },
    { &weft_reduce_scatter_ring, ring_pass_ps },
    { &weft_reduce_scatter_halving, halving_ps },
    { &weft_reduce_scatter_bruck, bruck_ps },
    { &weft_scan_pipeline, pipeline_ps },
    { &weft_scan_doubling, binomial_ps },
};

static bool is_in_one_domain(const WeftCollective *collective)
{
    for (uint32_t rank = 0; collective->seats && rank < collective->rank_count; rank++)
        if (collective->seats[rank].domain != collective->seats->domain)
            return false;
    return collective->seats && collective->links.node_bits_per_s > 0;
}

/* How many ranks' messages share the busiest link, when all go far. */
static double contention(const WeftCollective *collective)
{
    uint32_t sharers = 1;
    while (collective->hosts && sharers < collective->rank_count &&
           collective->hosts[sharers] == *collective->hosts)
        sharers++;
    const WeftGrid *grid = &collective->grid;
    double taper = grid->dimensions > 0
                       ? weft_longest_axis(collective).side * grid->hosts_per_switch / 4.0
                       : collective->links.taper;
    return sharers * fmax(taper, least_contention);
}

static Case case_of(const WeftCollective *collective)
{
    Case own = { collective, collective->links, collective->rank_count,
                 .bytes = weft_collective_algorithm_bytes(collective) };
    bool is_local = is_in_one_domain(collective);
    if (is_local)
        own.links =
            (WeftLinkCosts){ own.links.node_bits_per_s, .latency_ps = own.links.node_delay_ps };
    own.byte_ps = weft_sending_ps(1, own.links.bits_per_s);
    own.collisions = fmax(own.links.collisions, 1);
    own.far_byte_ps =
        own.byte_ps * own.collisions * (is_local ? least_contention : contention(collective));
    return own;
}

double weft_estimate_ps(const WeftAlgorithm *algorithm, const WeftCollective *collective)
{
    Case own = case_of(collective);
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++)
        if (formulas[i].algorithm == algorithm)
            return formulas[i].time_ps(&own);
    return INFINITY;
}
