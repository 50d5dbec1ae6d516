/* Collectives in two levels: within each node, and among the ranks that have one place in their
 * nodes. Only the second uses the fabric, and so every byte stays on its rail. */
#include "workload/algorithms/blocks.h"

enum {
    FIRST_NODE_TAG,
    SECOND_NODE_TAG,
    FIRST_RAIL_TAG,
};

/* A rank's view of the two levels. */
typedef struct {
    const WeftCollective *whole;
    uint32_t rank, rail, rail_count, node, node_count;
} Levels;

static Levels levels_of(const WeftCollective *collective, uint32_t rank)
{
    uint32_t rails = collective->ranks_per_node;
    return (Levels){ collective, rank,         rank % rails,
                     rails,      rank / rails, collective->rank_count / rails };
}

static WeftCollective among(const Levels *levels, uint32_t rank_count, uint64_t bytes)
{
    return (WeftCollective){ .kind = levels->whole->kind,
                             .rank_count = rank_count,
                             .bytes = bytes,
                             .links = levels->whole->links };
}

/* Makes a send's bytes single blocks, one of each node. */
static void spread_over_nodes(const Levels *levels, WeftStep *step)
{
    step->run_bytes = levels->whole->bytes;
    step->gap_bytes = (levels->rail_count - 1) * levels->whole->bytes;
}

/* What belongs to one rail: a part of a vector, or its ranks' blocks. */
static WeftStep send_share(const Levels *levels, uint32_t peer, uint32_t tag, uint32_t rail)
{
    const WeftCollective *whole = levels->whole;
    WeftCollective node = among(levels, levels->rail_count, whole->bytes);
    WeftStep step = weft_blocks_step(&node, false, 0, tag, rail, 1);
    step.peer = peer;
    if (weft_collective_has_blocks(whole->kind)) {
        step.bytes *= levels->node_count;
        spread_over_nodes(levels, &step);
    }
    return step;
}

/* In rail_count steps, a rank sends to all others of its node and then waits for them. Each is sent
 * its own share if `scatters`, or else the sender's. */
static void swap_in_node(const Levels *levels, bool scatters, uint64_t index, WeftStep *step)
{
    uint32_t others = levels->rail_count - 1, tag = scatters ? FIRST_NODE_TAG : SECOND_NODE_TAG;
    if (index < others) {
        uint32_t rail = (levels->rail + 1 + (uint32_t)index) % levels->rail_count;
        *step = send_share(levels, levels->rank - levels->rail + rail, tag,
                           scatters ? rail : levels->rail);
        step->reduces = scatters;
        return;
    }
    /* A very short vector leaves the last rails with no share. */
    uint64_t shares = weft_collective_has_blocks(levels->whole->kind)
                          ? levels->rail_count
                          : MIN(levels->whole->bytes, levels->rail_count);
    bool has_share = levels->rail < shares;
    uint64_t count = scatters ? has_share * others : shares - has_share;
    if (count > 0)
        *step = weft_receive_step(tag, count);
}

WeftCollective weft_rail_of(const WeftCollective *collective, uint32_t rail)
{
    Levels levels = levels_of(collective, rail);
    return among(&levels, levels.node_count,
                 collective->kind == WEFT_ALLREDUCE ? send_share(&levels, 0, 0, rail).bytes
                                                    : collective->bytes);
}

const WeftAlgorithm *const weft_rail_algorithms[] = {
    &weft_allreduce_ring,
    &weft_allreduce_doubling,
    &weft_allreduce_halving_doubling,
    &weft_allgather_ring,
    &weft_allgather_bruck,
    &weft_reduce_scatter_ring,
    &weft_reduce_scatter_bruck,
    NULL,
};

const WeftAlgorithm *weft_choose_rail_algorithm(const WeftCollective *collective)
{
    WeftCollective rail = weft_rail_of(collective, 0);
    const WeftAlgorithm *best = NULL;
    for (const WeftAlgorithm *const *at = weft_rail_algorithms; *at; at++)
        if ((*at)->kind == collective->kind &&
            (!best || weft_estimate_ps(*at, &rail) < weft_estimate_ps(best, &rail)))
            best = *at;
    return best;
}

static bool rails_are_rings(const WeftCollective *collective)
{
    return g_str_equal(collective->rail_algorithm->name, "ring");
}

/* At most. A butterfly may fold at each end, and ask before each exchange. */
static uint64_t steps_on_rail(const WeftCollective *collective)
{
    uint32_t nodes = collective->rank_count / collective->ranks_per_node;
    uint64_t turns = rails_are_rings(collective) ? nodes - 1 : weft_doublings(nodes);
    if (collective->kind != WEFT_ALLREDUCE)
        return 2 * turns;
    return rails_are_rings(collective) ? 4 * turns : 8 * turns + 2;
}

/* A step of a collective among the rank's rail, turned into one of the whole. */
static bool go_along_rail(const Levels *levels, uint64_t index, WeftStep *step)
{
    WeftCollective rail = weft_rail_of(levels->whole, levels->rail);
    if (!levels->whole->rail_algorithm->step(&rail, levels->node, index, step))
        return false;
    step->tag = (step->tag + FIRST_RAIL_TAG) % WEFT_TAG_COUNT;
    step->peer = step->peer * levels->rail_count + levels->rail;
    if (weft_collective_has_blocks(rail.kind)) {
        step->from_offset *= levels->rail_count;
        spread_over_nodes(levels, step);
    }
    step->from_offset += send_share(levels, 0, 0, levels->rail).from_offset;
    step->to_offset = step->from_offset;
    return true;
}

static bool allreduce(const WeftCollective *collective, uint32_t rank, uint64_t index,
                      WeftStep *step)
{
    Levels levels = levels_of(collective, rank);
    uint64_t in_node = levels.rail_count, on_rail = steps_on_rail(collective);
    if (index < in_node)
        swap_in_node(&levels, true, index, step);
    else if (index < in_node + on_rail)
        go_along_rail(&levels, index - in_node, step);
    else
        swap_in_node(&levels, false, index - in_node - on_rail, step);
    return index < 2 * in_node + on_rail;
}

static bool allgather(const WeftCollective *collective, uint32_t rank, uint64_t index,
                      WeftStep *step)
{
    Levels levels = levels_of(collective, rank);
    uint64_t on_rail = steps_on_rail(collective);
    if (index < on_rail)
        return go_along_rail(&levels, index, step);
    swap_in_node(&levels, false, index - on_rail, step);
    return index < on_rail + levels.rail_count;
}

static bool reduce_scatter(const WeftCollective *collective, uint32_t rank, uint64_t index,
                           WeftStep *step)
{
    Levels levels = levels_of(collective, rank);
    if (index < levels.rail_count) {
        swap_in_node(&levels, true, index, step);
        return true;
    }
    return go_along_rail(&levels, index - levels.rail_count, step);
}

/* Two transposes in place, as in NCCL's PXN: a block first goes to the rank of its own node that is
 * on its destination's rail, which sends all that the node has for that destination at once. */
static bool alltoall(const WeftCollective *collective, uint32_t rank, uint64_t index,
                     WeftStep *step)
{
    Levels levels = levels_of(collective, rank);
    if (index < levels.rail_count) {
        swap_in_node(&levels, true, index, step);
        step->to_offset = levels.rail * collective->bytes;
        step->reduces = false;
        return true;
    }
    uint64_t distance = 1 + index - levels.rail_count;
    if (distance >= levels.node_count) {
        *step = weft_receive_step(FIRST_RAIL_TAG, levels.node_count - 1);
        return distance == levels.node_count;
    }
    uint32_t node = (uint32_t)((levels.node + distance) % levels.node_count);
    uint64_t bytes = levels.rail_count * collective->bytes;
    *step =
        weft_send_step(node * levels.rail_count + levels.rail, FIRST_RAIL_TAG, node * bytes, bytes);
    step->to_offset = levels.node * bytes;
    return true;
}

/* As swap_in_node. Where a vector's first shares are a byte longer, that byte goes on its own. */
static void add_nodes(const WeftCollective *collective, bool scatters, WeftPhase *phase)
{
    Levels levels = levels_of(collective, 0);
    uint32_t rails = levels.rail_count;
    uint32_t longer =
        weft_collective_has_blocks(collective->kind) ? 0 : (uint32_t)(collective->bytes % rails);
    uint64_t bytes = send_share(&levels, 0, 0, rails - 1).bytes;
    for (uint32_t first = 0; first < collective->rank_count; first += rails) {
        weft_phase_add_line(phase, collective, (WeftAxisOfRanks){ rails, 1 }, first, bytes, 1);
        for (uint32_t owner = first; owner < first + longer; owner++)
            for (uint32_t other = first; other < first + rails; other++)
                weft_phase_add_pair(phase, collective, scatters ? other : owner,
                                    scatters ? owner : other, 1, bytes == 0);
    }
    weft_shift(phase, rails);
}

static void add_rings(const WeftCollective *collective, WeftPhase *phase)
{
    Levels levels = levels_of(collective, 0);
    g_autofree uint32_t *hosts = g_new(uint32_t, levels.node_count);
    for (uint32_t rail = 0; rail < levels.rail_count; rail++) {
        for (uint32_t node = 0; node < levels.node_count; node++)
            hosts[node] = weft_rank_endpoint(collective, node * levels.rail_count + rail);
        WeftCollective own = weft_rail_of(collective, rail);
        own.hosts = hosts;
        collective->rail_algorithm->phase(&own, 0, phase);
    }
}

/* In the order of the ranks, whose links then lie together in memory. */
static void add_rail_step(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    uint32_t rails = collective->ranks_per_node;
    g_autofree WeftCollective *owns = g_new0(WeftCollective, rails);
    for (uint32_t rail = 0; rail < rails; rail++)
        owns[rail] = weft_rail_of(collective, rail);
    uint64_t twin = weft_twin_step(collective->rail_algorithm, owns, index);
    for (uint32_t node = 0; twin >= index && node < collective->rank_count / rails; node++) {
        for (uint32_t rail = 0; rail < rails; rail++) {
            WeftSubset subset = { collective->rail_algorithm, collective, &owns[rail], rail,
                                  rails };
            weft_phase_add_step(phase, subset, node, index, twin);
        }
    }
}

/* The nodes scatter, unless it is an allgather. Then come the rails: all their rings at once, or
 * else step by step. Last the nodes gather, unless it is a reduce-scatter. */
static bool phase_of_levels(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    uint32_t before = collective->kind != WEFT_ALLGATHER;
    uint64_t after = before + (rails_are_rings(collective) ? 1 : steps_on_rail(collective));
    if (index >= after + (collective->kind != WEFT_REDUCE_SCATTER))
        return false;
    if (index < before || index == after)
        add_nodes(collective, index < before, phase);
    else if (rails_are_rings(collective))
        add_rings(collective, phase);
    else
        add_rail_step(collective, index - before, phase);
    return true;
}

static bool suits_phases(const WeftCollective *collective)
{
    return rails_are_rings(collective) || weft_has_many_ranks(collective);
}

static bool alltoall_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    Levels levels = levels_of(collective, 0);
    WeftAxisOfRanks nodes = { levels.node_count, levels.rail_count };
    if (index == 0)
        add_nodes(collective, true, phase);
    else
        weft_shift(phase, levels.node_count);
    for (uint32_t rail = 0; index == 1 && rail < levels.rail_count; rail++)
        weft_phase_add_line(phase, collective, nodes, rail, levels.rail_count * collective->bytes,
                            1);
    return index <= 1;
}

static bool fills_nodes(const WeftCollective *collective, GError **error)
{
    return (collective->ranks_per_node > 1 &&
            collective->ranks_per_node < collective->rank_count) ||
           weft_refuse(error, "it needs two or more nodes, one after another, that each have "
                              "several ranks, on the same rails");
}

static bool has_node_links(const WeftCollective *collective)
{
    return !weft_settings_is_auto(collective->settings, "node.rate");
}

const WeftAlgorithm weft_allreduce_rails = { "rails",
                                             WEFT_ALLREDUCE,
                                             allreduce,
                                             fills_nodes,
                                             .suits = has_node_links,
                                             .phase = phase_of_levels,
                                             .suits_phases = suits_phases };
const WeftAlgorithm weft_allgather_rails = { "rails",
                                             WEFT_ALLGATHER,
                                             allgather,
                                             fills_nodes,
                                             .suits = has_node_links,
                                             .phase = phase_of_levels,
                                             .suits_phases = suits_phases };
const WeftAlgorithm weft_reduce_scatter_rails = { "rails",
                                                  WEFT_REDUCE_SCATTER,
                                                  reduce_scatter,
                                                  fills_nodes,
                                                  .suits = has_node_links,
                                                  .phase = phase_of_levels,
                                                  .suits_phases = suits_phases };
const WeftAlgorithm weft_alltoall_rails = {
    "rails", WEFT_ALLTOALL, alltoall, fills_nodes, .suits = has_node_links, .phase = alltoall_phase
};
