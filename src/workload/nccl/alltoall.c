/* An all-to-all is a group of sends. Under PXN a block first goes over NVLink to the rank that is
 * on its destination's rail, which sends all that its team has for that destination together. */
#include "workload/nccl/private.h"

enum {
    TO_TEAM,
    TO_NETWORK,
    FROM_NETWORK,
    PXN_STREAMS,
    FROM_TEAM = PXN_STREAMS,
    DIRECT_STREAMS,
};

enum {
    /* Long blocks go in slices, so that NVLink and the network are at work together. */
    ENOUGH_TURNS = 64,
    LEAST_SLICE_BYTES = 8 << 10,
};

typedef struct {
    double nvlink, network; /* of one rank */
} RankRates;

static RankRates plan_launch(const WeftCollective *collective, const WeftNcclCosts *costs,
                             WeftKernel *kernel)
{
    const WeftTeams *teams = &kernel->teams;
    WeftRates rates = weft_open_channels(collective, costs, costs->channel_bytes, kernel);
    kernel->launch_ps = costs->alltoall_launch_ps + costs->ring_nvlink_ps +
                        costs->peer_ps * (collective->rank_count - teams->least_size);
    kernel->crossing_count = teams->count > 1;
    kernel->network_ps = costs->tree_network_ps;
    return (RankRates){ fmin(rates.nvlink, rates.all_channels),
                        fmin(costs->alltoall_share * rates.team_adapters / teams->most_size,
                             rates.all_channels) };
}

static void plan_pxn(const WeftCollective *collective, const WeftNcclCosts *costs,
                     WeftKernel *kernel)
{
    RankRates rates = plan_launch(collective, costs, kernel);
    double bytes = (double)collective->bytes, size = kernel->teams.most_size;
    double others = kernel->teams.count - 1;
    double slices = fmin(ceil(ENOUGH_TURNS / others), ceil(bytes / LEAST_SLICE_BYTES));
    kernel->stream_count = PXN_STREAMS;
    kernel->turn_count = (uint32_t)(others * slices);
    double team_bytes = bytes * (others + 1) / kernel->turn_count;
    kernel->team_bytes = weft_sent_bytes(costs, team_bytes);
    kernel->piece_bytes = weft_sent_bytes(costs, size * bytes / slices);
    double gathering_ps = (size - 1) * team_bytes / rates.nvlink;
    kernel->turn_ps = fmax(fmax(size * bytes / slices / rates.network, gathering_ps),
                           (double)collective->links.gap_ps);
    kernel->fill_ps = kernel->nvlink_ps = gathering_ps + (double)collective->links.node_delay_ps;
    kernel->steady_ps = kernel->turn_count * kernel->turn_ps;
}

static bool pxn_turn(const WeftCollective *collective, uint32_t rank, uint32_t stream,
                     uint32_t index, WeftTurn *turn)
{
    const WeftKernel *kernel = collective->kernel;
    const WeftTeams *teams = &kernel->teams;
    if (stream == FROM_NETWORK) {
        turn->input_count = kernel->turn_count;
        return index == 0;
    }
    if (stream == TO_TEAM) {
        weft_add_outlet(turn, (WeftOutlet){ WEFT_OUT_TO_TEAM, 0, TO_NETWORK, index,
                                            .bytes = kernel->team_bytes });
    } else {
        uint32_t team = (teams->team_of[rank] + 1 + index % (teams->count - 1)) % teams->count;
        uint32_t peer = weft_team_member(teams, team, weft_place_in_team(teams, rank));
        turn->input_count = teams->most_size - 1;
        weft_add_outlet(turn, (WeftOutlet){ WEFT_OUT_TO_RANK, peer, FROM_NETWORK, 0,
                                            .bytes = kernel->piece_bytes });
    }
    return index < kernel->turn_count;
}

static void add_farthest_crossing(const WeftCollective *collective, WeftPhase *phase)
{
    const WeftTeams *teams = &collective->kernel->teams;
    if (teams->count > 1)
        weft_add_crossing(collective, weft_team_member(teams, 0, 0),
                          weft_team_member(teams, teams->count - 1, 0), 1, phase);
}

static bool pxn_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 0)
        return false;
    const WeftKernel *kernel = collective->kernel;
    const WeftTeams *teams = &kernel->teams;
    uint32_t turns = kernel->turn_count, slices = turns / (teams->count - 1);
    weft_pace_by_kernel(kernel, phase);
    phase->turns = slices;
    for (uint32_t team = 0; team < teams->count; team++)
        weft_add_team(collective, team, turns * kernel->team_bytes, turns, phase);
    for (uint32_t place = 0; place < teams->most_size; place++) {
        uint32_t first = phase->members->len;
        for (uint32_t team = 0; team < teams->count; team++)
            weft_phase_add_member(phase, collective, weft_team_member(teams, team, place));
        weft_phase_add_clique(phase, first, slices * kernel->piece_bytes, slices);
    }
    add_farthest_crossing(collective, phase);
    return true;
}

static void plan_direct(const WeftCollective *collective, const WeftNcclCosts *costs,
                        WeftKernel *kernel)
{
    RankRates rates = plan_launch(collective, costs, kernel);
    double bytes = (double)collective->bytes;
    kernel->stream_count = DIRECT_STREAMS;
    kernel->turn_count = collective->rank_count - kernel->teams.least_size;
    kernel->team_bytes = kernel->piece_bytes = weft_sent_bytes(costs, bytes);
    kernel->turn_ps =
        kernel->teams.count > 1 ? fmax(bytes / rates.network, (double)collective->links.gap_ps) : 0;
    kernel->nvlink_ps = (kernel->teams.most_size - 1) * bytes / rates.nvlink +
                        (double)collective->links.node_delay_ps;
    kernel->steady_ps = fmax(kernel->turn_count * kernel->turn_ps,
                             kernel->teams.most_size > 1 ? kernel->nvlink_ps : 0);
}

static bool direct_turn(const WeftCollective *collective, uint32_t rank, uint32_t stream,
                        uint32_t index, WeftTurn *turn)
{
    const WeftKernel *kernel = collective->kernel;
    const WeftTeams *teams = &kernel->teams;
    uint32_t team = teams->team_of[rank], size = weft_team_size(teams, team);
    uint32_t remote_count = collective->rank_count - size;
    if (stream == TO_NETWORK && index < remote_count) {
        /* The ranks of a team begin with different peers. */
        uint32_t distance = (index + weft_place_in_team(teams, rank)) % remote_count;
        uint32_t peer = teams->ranks[(teams->firsts[team + 1] + distance) % collective->rank_count];
        weft_add_outlet(turn, (WeftOutlet){ WEFT_OUT_TO_RANK, peer, FROM_NETWORK, 0,
                                            .bytes = kernel->piece_bytes });
        return true;
    }
    if (stream == TO_TEAM)
        weft_add_outlet(
            turn, (WeftOutlet){ WEFT_OUT_TO_TEAM, 0, FROM_TEAM, 0, .bytes = kernel->team_bytes });
    else
        turn->input_count = stream == FROM_TEAM ? size - 1 : remote_count;
    return stream != TO_NETWORK && index == 0;
}

static bool direct_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 0)
        return false;
    weft_pace_by_kernel(collective->kernel, phase);
    phase->turns = 1;
    weft_phase_add_line(phase, collective, (WeftAxisOfRanks){ collective->rank_count, 1 }, 0,
                        collective->kernel->piece_bytes, 1);
    add_farthest_crossing(collective, phase);
    return true;
}

static bool pxn_fits(const WeftCollective *collective, const WeftKernel *kernel, GError **error)
{
    return weft_needs_equal_teams(collective, kernel, error) &&
           (kernel->teams.most_size > 1 || weft_refuse(error, "it needs several ranks in a node"));
}

const WeftNcclAlgorithm weft_nccl_pxn = { { "pxn", .phase = pxn_phase },
                                          1 << WEFT_ALLTOALL,
                                          .fits = pxn_fits,
                                          .plan = plan_pxn,
                                          .turn = pxn_turn };
const WeftNcclAlgorithm weft_nccl_direct = { { "direct", .phase = direct_phase },
                                             1 << WEFT_ALLTOALL,
                                             .plan = plan_direct,
                                             .turn = direct_turn };
