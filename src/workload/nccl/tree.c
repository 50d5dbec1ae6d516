/* Allreduces that go up to one place and come down again. Between teams they take a double binary
 * tree on each rail, or the fabric's switches. Within a team they take a chain, or NVLink's
 * switches, which give each rank the sum of one share of the vector (NVLS). */
#include "workload/algorithms/two_trees.h"
#include "workload/nccl/private.h"

/* A rank's streams in one tree. Chains have only the first two. */
enum {
    UP,
    DOWN,
    CHAIN_STREAMS,
    FEED = CHAIN_STREAMS,
    SINK,
    SHARE_STREAMS,
};

/* A rank's part in one turn of one tree. */
typedef struct {
    const WeftKernel *kernel;
    uint32_t first_stream, index;
    WeftTreeLinks teams;
    /* The rank that stands for a team: the head of a lane, or else the one at a place. */
    uint32_t lane, place;
    WeftTurn *turn;
} Part;

static uint32_t tree_count(const WeftKernel *kernel)
{
    return kernel->teams.count > 1 && !kernel->algorithm->uses_switches ? 2 : 1;
}

static void send_to_rank(const Part *part, uint32_t rank, uint32_t stream, uint32_t lead)
{
    weft_add_outlet(part->turn, (WeftOutlet){ WEFT_OUT_TO_RANK, rank, part->first_stream + stream,
                                              part->index, part->kernel->piece_bytes, lead });
}

static uint32_t head_of(const Part *part, uint32_t team)
{
    return weft_team_member(
        &part->kernel->teams, team,
        part->lane == WEFT_NONE ? part->place : weft_head_place(part->kernel, team, part->lane));
}

static void send_to_parent(const Part *part)
{
    send_to_rank(part, head_of(part, part->teams.parent), UP, part->teams.is_first_child);
}

static void send_to_children(const Part *part)
{
    for (uint32_t i = 0; i < part->teams.child_count; i++)
        send_to_rank(part, head_of(part, part->teams.children[i]), DOWN,
                     part->teams.child_count - 1 - i);
}

static bool chain_turn(const WeftCollective *collective, uint32_t rank, uint32_t stream,
                       uint32_t index, WeftTurn *turn)
{
    const WeftKernel *kernel = collective->kernel;
    const WeftTeams *teams = &kernel->teams;
    uint32_t team = teams->team_of[rank], size = weft_team_size(teams, team);
    uint32_t place = weft_place_in_team(teams, rank), tree = stream / CHAIN_STREAMS;
    Part part = { kernel, tree * CHAIN_STREAMS, index, .lane = tree / tree_count(kernel),
                  .turn = turn };
    uint32_t depth = (place + size - weft_head_place(kernel, team, part.lane)) % size;
    if (depth == 0)
        part.teams = weft_tree_links(tree % tree_count(kernel), team, teams->count);
    bool climbs = stream % CHAIN_STREAMS == UP;
    bool is_root = depth == 0 && part.teams.parent == WEFT_NONE;
    if (is_root && !climbs)
        return false;
    turn->input_count = climbs ? part.teams.child_count + (depth + 1 < size) : 1;
    if (is_root || !climbs) {
        send_to_children(&part);
        if (depth + 1 < size)
            send_to_rank(&part, weft_team_member(teams, team, place + 1), DOWN, 0);
    } else if (depth > 0) {
        send_to_rank(&part, weft_team_member(teams, team, place + size - 1), UP, 0);
    } else {
        send_to_parent(&part);
    }
    return index < kernel->turn_count;
}

/* Between two teams an adapter sends the vector once. Among more, it sends each half twice. */
static double passes_of_trees(const WeftTeams *teams)
{
    return teams->count > 2 ? 2 : 1;
}

static void plan_chains(const WeftCollective *collective, const WeftNcclCosts *costs,
                        WeftKernel *kernel)
{
    const WeftTeams *teams = &kernel->teams;
    WeftRates rates = weft_open_channels(collective, costs, costs->channel_bytes, kernel);
    kernel->crossing_count = 2 * weft_tree_height(teams->count);
    double share = teams->count == 2 ? costs->pair_share : costs->tree_share;
    WeftPipeline pipeline = { kernel->crossing_count + 2 * (teams->most_size - 1),
                              costs->tree_nvlink_ps, costs->tree_network_ps,
                              .rate = fmin(fmin(rates.all_channels, rates.nvlink) / 2,
                                           share * rates.lanes / passes_of_trees(teams)) };
    weft_plan_pipeline(collective, costs, pipeline, kernel);
    uint32_t trees = kernel->lane_count * tree_count(kernel);
    kernel->stream_count = trees * CHAIN_STREAMS;
    kernel->piece_bytes =
        weft_sent_bytes(costs, (double)collective->bytes / trees / kernel->turn_count);
    kernel->launch_ps = costs->launch_ps;
}

static void send_to_team(const Part *part, uint32_t stream, uint64_t bytes)
{
    if (part->kernel->teams.most_size > 1)
        weft_add_outlet(part->turn,
                        (WeftOutlet){ WEFT_OUT_TO_TEAM, .bytes = bytes,
                                      .stream = part->first_stream + stream, .turn = part->index });
}

static bool share_turn(const WeftCollective *collective, uint32_t rank, uint32_t stream,
                       uint32_t index, WeftTurn *turn)
{
    const WeftKernel *kernel = collective->kernel;
    const WeftTeams *teams = &kernel->teams;
    uint32_t tree = stream / SHARE_STREAMS, role = stream % SHARE_STREAMS;
    Part part = { kernel,
                  tree * SHARE_STREAMS,
                  index,
                  .lane = WEFT_NONE,
                  .place = weft_place_in_team(teams, rank),
                  .turn = turn };
    bool uses_switches = kernel->algorithm->uses_switches;
    if (!uses_switches)
        part.teams = weft_tree_links(tree, teams->team_of[rank], teams->count);
    bool is_root = part.teams.parent == WEFT_NONE;
    if (role == DOWN && is_root)
        return false;
    if (role != FEED)
        turn->input_count = role == DOWN ? 1 : teams->most_size - 1;
    turn->input_count += role == UP ? part.teams.child_count : 0;
    if (role == FEED) {
        send_to_team(&part, UP, kernel->team_bytes);
    } else if (role == DOWN || (role == UP && is_root)) {
        send_to_children(&part);
        send_to_team(&part, SINK, kernel->return_bytes);
    } else if (role == UP && uses_switches) {
        weft_add_outlet(turn, (WeftOutlet){ WEFT_OUT_TO_SWITCHES, rank, DOWN, index,
                                            .bytes = kernel->piece_bytes });
    } else if (role == UP) {
        send_to_parent(&part);
    }
    return index < kernel->turn_count;
}

/* Under NVLS a GPU's link carries the whole vector and one share, each way. Messages to the team
 * stand in for what the switches read and write, and put that same load on every link. */
static void plan_shares(const WeftCollective *collective, const WeftNcclCosts *costs,
                        WeftKernel *kernel)
{
    const WeftTeams *teams = &kernel->teams;
    double size = teams->most_size, mates = fmax(size - 1, 1);
    bool uses_switches = kernel->algorithm->uses_switches, has_nvls = costs->nvls_share > 0;
    WeftRates rates = weft_open_channels(collective, costs, costs->channel_bytes, kernel);
    double in_team =
        has_nvls ? fmin(costs->nvls_share * rates.nvlink * size / (size + 1), rates.all_channels)
                 : fmin(rates.nvlink, rates.all_channels) * size / (2 * mates);
    double between = uses_switches ? costs->in_switch_share : 1 / passes_of_trees(teams);
    kernel->crossing_count = uses_switches ? 1 : 2 * weft_tree_height(teams->count);
    WeftPipeline pipeline = { kernel->crossing_count + (size > 1 ? 2 : 0), costs->tree_nvlink_ps,
                              costs->tree_network_ps, fmin(in_team, between * rates.team_adapters),
                              .waits_for_team = true };
    weft_plan_pipeline(collective, costs, pipeline, kernel);
    double share_bytes = (double)collective->bytes / size / tree_count(kernel) / kernel->turn_count;
    kernel->stream_count = tree_count(kernel) * SHARE_STREAMS;
    kernel->piece_bytes = weft_sent_bytes(costs, share_bytes);
    kernel->team_bytes = weft_sent_bytes(costs, share_bytes * (has_nvls ? size / mates : 1));
    kernel->return_bytes = weft_sent_bytes(costs, share_bytes / (has_nvls ? mates : 1));
    kernel->launch_ps = costs->launch_ps;
}

/* The longest chain goes from team 1 to the root, and back. */
static bool phase_of_trees(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    if (index > 0)
        return false;
    const WeftTeams *teams = &collective->kernel->teams;
    weft_add_streams(collective, phase);
    uint32_t team = teams->count > 1 && !collective->kernel->algorithm->uses_switches;
    for (uint32_t parent; team > 0; team = parent) {
        parent = weft_tree_links(0, team, teams->count).parent;
        weft_add_crossing(collective, weft_team_member(teams, team, 0),
                          weft_team_member(teams, parent, 0), 2, phase);
    }
    return true;
}

static bool has_nvls(const WeftCollective *collective, const WeftTeams *teams, GError **error)
{
    return (weft_settings_flag(collective->settings, "nccl.nvls") && teams->least_size > 2) ||
           weft_refuse(error, "it needs nccl.nvls=true, and three or more ranks in each NVLink "
                              "domain");
}

static bool nvls_fits(const WeftCollective *collective, const WeftKernel *kernel, GError **error)
{
    if (kernel->teams.count > 1)
        return weft_refuse(error, "it needs all the ranks in one NVLink domain; choose nvls-tree");
    return has_nvls(collective, &kernel->teams, error);
}

static bool nvls_tree_fits(const WeftCollective *collective, const WeftKernel *kernel,
                           GError **error)
{
    return weft_needs_equal_teams(collective, kernel, error) &&
           has_nvls(collective, &kernel->teams, error);
}

#define SHARES(name)                                                                               \
    { name, .phase = phase_of_trees }, 1 << WEFT_ALLREDUCE, .plan = plan_shares, .turn = share_turn

const WeftNcclAlgorithm weft_nccl_tree = { { "tree", .phase = phase_of_trees },
                                           1 << WEFT_ALLREDUCE,
                                           .plan = plan_chains,
                                           .turn = chain_turn };
const WeftNcclAlgorithm weft_nccl_nvls = { SHARES("nvls"), .needs_simple = true,
                                           .fits = nvls_fits };
const WeftNcclAlgorithm weft_nccl_nvls_tree = { SHARES("nvls-tree"), .needs_simple = true,
                                                .fits = nvls_tree_fits };
const WeftNcclAlgorithm weft_nccl_in_switch = { SHARES("in-switch"), .uses_switches = true,
                                                .fits = weft_needs_equal_teams };
