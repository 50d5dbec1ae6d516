/* A bypass is a few moves, each one link or a straight line of them. It takes the next lane at
 * every turn that could close a cycle. A packet that has used up those lanes, or has no move left,
 * follows the spanning tree. */
#include "routing/mending/bypass.h"

#include "base/random.h"

enum {
    MOST_MOVES_AHEAD = 3,
};

static uint32_t in_port_of(const WeftMending *mending, const WeftRouteQuery *query)
{
    return query->in_port - mending->remnant->first_port[query->at];
}

/* False if no lane is left. */
static bool hop_by(const WeftMending *mending, const WeftRouteQuery *query, uint32_t port,
                   WeftHop *hop)
{
    uint32_t lane = mending->tree_lane + 1;
    if (query->in_lane > mending->tree_lane)
        lane = query->in_lane + (uint32_t)!mending->shape->keeps_lane(
                                    mending, query->at, in_port_of(mending, query), port);
    *hop = (WeftHop){ .port = (uint16_t)port, .lane = (uint8_t)lane };
    return lane < mending->end_lane;
}

bool weft_bypass_goes_on(const WeftMending *mending, const WeftRouteQuery *query, WeftHop *hop)
{
    if (!mending->shape->has_lines || query->in_lane <= mending->tree_lane)
        return false;
    uint32_t port = in_port_of(mending, query) ^ 1;
    WeftRouteQuery next = *query;
    return mending->shape->leads_nearer(mending, query, port) &&
           hop_by(mending, query, port, hop) && weft_cross_link(mending->remnant, &next, *hop);
}

/* Takes a query to the end of the move that begins with a port, if there is one. */
static bool move(const WeftMending *mending, WeftRouteQuery *query, uint32_t port, WeftHop *first)
{
    bool turns_back = query->in_lane > mending->tree_lane && port == in_port_of(mending, query);
    if (turns_back || !hop_by(mending, query, port, first) ||
        !weft_cross_link(mending->remnant, query, *first))
        return false;
    for (WeftHop hop; weft_bypass_goes_on(mending, query, &hop);)
        weft_cross_link(mending->remnant, query, hop);
    return true;
}

/* Above 0 if usual routes survive at the end of so many more moves. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_MOVES_AHEAD deep
static float prospect(const WeftMending *mending, const WeftRouteQuery *query, uint32_t moves)
{
    if (moves == 0)
        return mending->shape->survival(mending, query);
    for (uint32_t port = 0; port < weft_radix(mending->remnant, query->at); port++) {
        WeftRouteQuery end = *query;
        WeftHop first;
        if (move(mending, &end, port, &first) && prospect(mending, &end, moves - 1) > 0)
            return 1;
    }
    return 0;
}

static size_t list_some(const WeftMending *mending, const WeftRouteQuery *query, uint32_t moves,
                        float survival, bool leads_nearer, WeftHop *hops, float *weights)
{
    size_t count = 0;
    for (uint32_t port = 0; port < weft_radix(mending->remnant, query->at); port++) {
        WeftRouteQuery end = *query;
        if (mending->shape->leads_nearer(mending, query, port) != leads_nearer ||
            !move(mending, &end, port, &hops[count]))
            continue;
        weights[count] = prospect(mending, &end, moves - 1);
        count += weights[count] > survival;
    }
    return count;
}

/* Those whose prospect is above the survival here: the nearer ones, if there are any. */
static size_t list_moves(const WeftMending *mending, const WeftRouteQuery *query, uint32_t moves,
                         float survival, WeftHop *hops, float *weights)
{
    size_t count = list_some(mending, query, moves, survival, true, hops, weights);
    return count ? count : list_some(mending, query, moves, survival, false, hops, weights);
}

/* With no end in sight, a packet makes what progress it can on the lowest lane. */
static bool press_on(const WeftMending *mending, const WeftRouteQuery *query, WeftHop *best)
{
    uint32_t least_cost = UINT32_MAX;
    for (uint32_t port = 0; port < weft_radix(mending->remnant, query->at); port++) {
        WeftRouteQuery end = *query;
        WeftHop hop;
        if (!move(mending, &end, port, &hop))
            continue;
        bool is_nearer = mending->shape->leads_nearer(mending, query, port);
        uint32_t cost = hop.lane + (is_nearer ? 0U : WEFT_MAX_LANES);
        if (cost < least_cost) {
            least_cost = cost;
            *best = hop;
        }
    }
    return least_cost != UINT32_MAX;
}

/* Among equals it takes a shortest way, and beyond that spreads the pairs evenly. */
static bool follow_tree(const WeftMending *mending, const WeftRouteQuery *query, WeftHop *best)
{
    uint32_t luck = weft_random_vary(query->at, query->destination_switch);
    uint64_t best_score = 0;
    for (uint32_t port = 0; port < weft_radix(mending->remnant, query->at); port++) {
        WeftHop hop = { .port = (uint16_t)port, .lane = (uint8_t)mending->tree_lane };
        WeftRouteQuery next = *query;
        if (!weft_cross_link(mending->remnant, &next, hop))
            continue;
        uint64_t merit =
            weft_tree_step_merit(mending->tree, query->at, next.at, query->destination_switch,
                                 mending->shape->survival(mending, &next) > 0);
        uint64_t score = (2 * merit + mending->shape->leads_nearer(mending, query, port)) << 32 |
                         weft_random_vary(luck, port);
        if (merit != WEFT_TREE_FORBIDDEN && score > best_score) {
            best_score = score;
            *best = hop;
        }
    }
    return best_score > 0;
}

size_t weft_list_bypasses(const WeftMending *mending, const WeftRouteQuery *query, float survival,
                          WeftHop *hops, float *weights)
{
    if (survival > 0)
        return list_moves(mending, query, 1, survival, hops, weights);
    bool may_move = query->in_lane != mending->tree_lane;
    for (uint32_t moves = 1; may_move && moves <= MOST_MOVES_AHEAD; moves++) {
        size_t count = list_moves(mending, query, moves, 0, hops, weights);
        if (count > 0)
            return count;
    }
    weights[0] = 1;
    return (may_move && press_on(mending, query, hops)) || follow_tree(mending, query, hops);
}
