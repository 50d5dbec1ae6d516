/* A kernel as one phase, for backends that take flows. */
#include "workload/nccl/private.h"

enum {
    RAIL_GROUP_BIT = 1 << 27, /* above any communicator */
    PLACE_BITS = 10,          /* for as many groups as switches have room for */
};

uint32_t weft_rail_group(const WeftCollective *collective, uint32_t place)
{
    return RAIL_GROUP_BIT | collective->communicator << PLACE_BITS | place;
}

WeftMessage weft_rail_message(const WeftCollective *collective, uint32_t rank, uint64_t bytes)
{
    const WeftTeams *teams = &collective->kernel->teams;
    uint32_t place = weft_place_in_team(teams, rank);
    return (WeftMessage){ .bytes = bytes,
                          .source = collective->hosts[rank],
                          .destination = collective->hosts[weft_team_member(teams, 0, place)],
                          .group = weft_rail_group(collective, place),
                          .addressing = WEFT_TO_GROUP,
                          .route = WEFT_ALLREDUCE };
}

void weft_pace_by_kernel(const WeftKernel *kernel, WeftPhase *phase)
{
    double crossing_ps = kernel->crossing_count * kernel->network_ps;
    bool is_ring = kernel->algorithm->is_ring;
    phase->pace = is_ring ? WEFT_PACE_OWN_RING : WEFT_PACE_OWN_PIPELINE;
    phase->turns = kernel->turn_count;
    phase->least_ps = kernel->steady_ps;
    phase->circuit_ps = is_ring ? kernel->fill_ps + crossing_ps : 0;
    phase->delay_ps = kernel->launch_ps + (is_ring ? 0 : kernel->fill_ps + crossing_ps);
}

void weft_add_team(const WeftCollective *collective, uint32_t team, uint64_t bytes,
                   uint64_t message_count, WeftPhase *phase)
{
    const WeftKernel *kernel = collective->kernel;
    uint32_t first = phase->members->len;
    for (uint32_t i = kernel->teams.firsts[team]; i < kernel->teams.firsts[team + 1]; i++)
        weft_phase_add_member(phase, collective, kernel->teams.ranks[i]);
    weft_phase_add_clique(phase, first, bytes, message_count);
}

void weft_add_crossing(const WeftCollective *collective, uint32_t rank, uint32_t peer, double count,
                       WeftPhase *phase)
{
    WeftCrossing crossing = {
        { collective->hosts[rank], collective->hosts[peer], collective->kernel->piece_bytes }, count
    };
    g_array_append_val(phase->crossings, crossing);
}

/* A rank's transfers begin at `first`. It has few peers, whatever its streams. */
static void add_to_peer(WeftPhase *phase, guint first, WeftTransfer transfer, uint32_t turns)
{
    for (guint i = first; i < phase->transfers->len; i++) {
        WeftTransfer *earlier = &g_array_index(phase->transfers, WeftTransfer, i);
        if (earlier->destination == transfer.destination) {
            earlier->bytes += transfer.bytes;
            phase->message_count += turns;
            return;
        }
    }
    weft_phase_add_transfer(phase, transfer, turns);
}

static void add_rank(const WeftCollective *collective, uint32_t rank, WeftPhase *phase)
{
    const WeftKernel *kernel = collective->kernel;
    uint32_t turns = kernel->turn_count;
    guint first = phase->transfers->len;
    uint64_t team_bytes = 0, team_messages = 0;
    for (uint32_t stream = 0; stream < kernel->stream_count; stream++) {
        WeftTurn turn = { 0 };
        kernel->algorithm->turn(collective, rank, stream, 0, &turn);
        for (const WeftOutlet *out = turn.outlets; out < turn.outlets + turn.outlet_count; out++) {
            uint64_t bytes = out->bytes * turns;
            if (out->kind == WEFT_OUT_TO_RANK) {
                WeftTransfer own = { weft_rank_endpoint(collective, rank),
                                     weft_rank_endpoint(collective, out->rank), bytes };
                add_to_peer(phase, first, own, turns);
            } else if (out->kind == WEFT_OUT_TO_TEAM) {
                team_bytes += bytes;
                team_messages += turns;
            } else {
                WeftMessage whole = weft_rail_message(collective, rank, bytes);
                g_array_append_vals(phase->combined, &whole, kernel->teams.team_of[rank] == 0);
                phase->message_count += turns;
            }
        }
    }
    if (team_bytes > 0 && weft_place_in_team(&kernel->teams, rank) == 0)
        weft_add_team(collective, kernel->teams.team_of[rank], team_bytes, team_messages, phase);
}

void weft_add_streams(const WeftCollective *collective, WeftPhase *phase)
{
    weft_pace_by_kernel(collective->kernel, phase);
    for (uint32_t rank = 0; rank < collective->rank_count; rank++)
        add_rank(collective, rank, phase);
}
