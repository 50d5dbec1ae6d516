/* Each lane is a ring through all the teams. It enters a team by one adapter, visits every rank,
 * and leaves by another, on the rail by which it enters the next. So all the adapters and NVLink
 * are at work at once. A broadcast or a reduce goes once along the same rings, as a chain. */
#include "workload/nccl/private.h"

/* Neighbours differ, also round a ring of an odd count. */
static uint32_t colour_of(const WeftTeams *teams, uint32_t team)
{
    return team + 1 == teams->count && team % 2 == 0 ? 2 : team % 2;
}

static uint32_t entry_place(const WeftKernel *kernel, uint32_t team, uint32_t lane)
{
    const WeftTeams *teams = &kernel->teams;
    uint32_t before = (team + teams->count - 1) % teams->count;
    return (weft_head_place(kernel, team, lane) + colour_of(teams, before)) %
           weft_team_size(teams, team);
}

static uint32_t exit_place(const WeftKernel *kernel, uint32_t team, uint32_t lane)
{
    uint32_t size = weft_team_size(&kernel->teams, team);
    uint32_t place = (weft_head_place(kernel, team, lane) + colour_of(&kernel->teams, team)) % size;
    return place == entry_place(kernel, team, lane) ? (place + 1) % size : place;
}

/* Within a team the ring goes by rising places from its entry, and keeps its exit for last. */
static uint32_t next_rank(const WeftKernel *kernel, uint32_t rank, uint32_t lane)
{
    const WeftTeams *teams = &kernel->teams;
    uint32_t team = teams->team_of[rank], place = weft_place_in_team(teams, rank);
    if (teams->count == 1)
        return weft_team_member(teams, team, place + 1);
    uint32_t size = weft_team_size(teams, team), exit = exit_place(kernel, team, lane);
    if (place == exit) {
        uint32_t after = (team + 1) % teams->count;
        return weft_team_member(teams, after, entry_place(kernel, after, lane));
    }
    uint32_t next = (place + 1 + ((place + 1) % size == exit)) % size;
    return weft_team_member(teams, team, next == entry_place(kernel, team, lane) ? exit : next);
}

static double ring_rate(WeftRates rates)
{
    return fmin(fmin(rates.all_channels, rates.nvlink), rates.lanes);
}

static double network_hop_ps(const WeftNcclCosts *costs, const WeftTeams *teams)
{
    return teams->most_size > 1 ? costs->ring_network_ps : costs->tree_network_ps;
}

/* Under Simple a step's block goes in two slices, so that a long one hides the hops' times. */
static uint32_t slice_count(const WeftKernel *kernel)
{
    return kernel->protocol == WEFT_SIMPLE ? 2 : 1;
}

static void plan_ring(const WeftCollective *collective, const WeftNcclCosts *costs,
                      WeftKernel *kernel)
{
    const WeftTeams *teams = &kernel->teams;
    double ranks = collective->rank_count;
    double block_bytes = weft_collective_algorithm_bytes(collective) / ranks;
    double rate = ring_rate(weft_open_channels(
        collective, costs, costs->channel_bytes * (kernel->protocol == WEFT_LL ? ranks : 1),
        kernel));
    double hop_ps = weft_nvlink_hop_ps(
        collective, fmax(costs->ring_nvlink_ps, teams->count > 1 ? costs->ring_step_ps : 0));
    uint32_t steps = (collective->rank_count - 1) * (collective->kind == WEFT_ALLREDUCE ? 2 : 1);
    uint32_t slices = slice_count(kernel);
    kernel->stream_count = kernel->lane_count;
    kernel->turn_count = steps * slices;
    kernel->piece_bytes = weft_sent_bytes(costs, block_bytes / slices / kernel->lane_count);
    kernel->launch_ps = costs->launch_ps;
    double chunk_ps = fmin(costs->chunk_ps, hop_ps);
    hop_ps -= chunk_ps;
    kernel->turn_ps = chunk_ps + block_bytes / slices / rate;
    kernel->nvlink_ps = hop_ps + kernel->turn_ps;
    kernel->network_ps = fmax(network_hop_ps(costs, teams) - chunk_ps, hop_ps);
    if (teams->count > 1)
        kernel->crossing_count = (uint32_t)ceil((double)steps * teams->count / ranks);
    kernel->steady_ps =
        kernel->turn_count * kernel->turn_ps + (teams->count > 1 ? kernel->network_ps : hop_ps);
    kernel->fill_ps =
        (steps + slices - 1) * kernel->turn_ps + (steps - kernel->crossing_count) * hop_ps;
}

static bool ring_turn(const WeftCollective *collective, uint32_t rank, uint32_t lane,
                      uint32_t index, WeftTurn *turn)
{
    const WeftKernel *kernel = collective->kernel;
    uint32_t slices = slice_count(kernel);
    turn->input_count = index >= slices;
    if (index < kernel->turn_count)
        weft_add_outlet(turn, (WeftOutlet){ WEFT_OUT_TO_RANK, next_rank(kernel, rank, lane), lane,
                                            index + slices, .bytes = kernel->piece_bytes });
    return index < kernel->turn_count + slices;
}

static bool phase_of_lanes(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 0)
        return false;
    const WeftKernel *kernel = collective->kernel;
    const WeftTeams *teams = &kernel->teams;
    weft_add_streams(collective, phase);
    for (uint32_t team = 0; teams->count > 1 && team < teams->count; team++) {
        uint32_t exit = weft_team_member(teams, team, exit_place(kernel, team, 0));
        weft_add_crossing(collective, exit, next_rank(kernel, exit, 0),
                          (double)kernel->crossing_count / teams->count, phase);
    }
    return true;
}

/* A lane that begins within the root's team comes back to it. */
static uint32_t count_chain_crossings(const WeftCollective *collective, const WeftKernel *kernel)
{
    const WeftTeams *teams = &kernel->teams;
    uint32_t team = teams->team_of[collective->root];
    for (uint32_t lane = 0; teams->count > 1 && lane < kernel->lane_count; lane++)
        if ((collective->kind == WEFT_BROADCAST ? entry_place : exit_place)(kernel, team, lane) !=
            weft_place_in_team(teams, collective->root))
            return teams->count;
    return teams->count - 1;
}

static void plan_chain(const WeftCollective *collective, const WeftNcclCosts *costs,
                       WeftKernel *kernel)
{
    const WeftTeams *teams = &kernel->teams;
    WeftPipeline pipeline = {
        collective->rank_count - 1, costs->ring_nvlink_ps, network_hop_ps(costs, teams),
        .rate = ring_rate(weft_open_channels(collective, costs, costs->channel_bytes, kernel))
    };
    kernel->crossing_count = count_chain_crossings(collective, kernel);
    weft_plan_pipeline(collective, costs, pipeline, kernel);
    kernel->stream_count = kernel->lane_count;
    kernel->piece_bytes =
        weft_sent_bytes(costs, (double)collective->bytes / kernel->lane_count / kernel->turn_count);
    kernel->launch_ps = costs->launch_ps;
}

static bool chain_turn(const WeftCollective *collective, uint32_t rank, uint32_t lane,
                       uint32_t index, WeftTurn *turn)
{
    const WeftKernel *kernel = collective->kernel;
    uint32_t root = collective->root, next = next_rank(kernel, rank, lane);
    uint32_t first = collective->kind == WEFT_BROADCAST ? root : next_rank(kernel, root, lane);
    turn->input_count = rank != first;
    if (next != first)
        weft_add_outlet(turn, (WeftOutlet){ WEFT_OUT_TO_RANK, next, lane, index,
                                            .bytes = kernel->piece_bytes });
    return index < kernel->turn_count;
}

const WeftNcclAlgorithm weft_nccl_ring = {
    { "ring", .phase = phase_of_lanes },
    1 << WEFT_ALLREDUCE | 1 << WEFT_ALLGATHER | 1 << WEFT_REDUCE_SCATTER,
    .is_ring = true,
    .plan = plan_ring,
    .turn = ring_turn,
};
const WeftNcclAlgorithm weft_nccl_chain = {
    { "ring", .phase = phase_of_lanes },
    1 << WEFT_BROADCAST | 1 << WEFT_REDUCE,
    .plan = plan_chain,
    .turn = chain_turn,
};
