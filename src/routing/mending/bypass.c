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

/* The moves that are worth taking. */
typedef struct {
    uint32_t moves;    /* within which usual routes must survive */
    float to_beat;     /* the survival where the packet is */
    uint32_t end_lane; /* past that of the first hop */
} Search;

static float weight_of(const WeftMending *mending, const WeftRouteQuery *end, uint32_t moves)
{
    float weight = prospect(mending, end, moves - 1);
    return weight == 0 && mending->shape->fan_out
               ? (float)mending->shape->fan_out(mending, end->at, in_port_of(mending, end))
               : weight;
}

static size_t list_some(const WeftMending *mending, const WeftRouteQuery *query, Search search,
                        bool leads_nearer, WeftHop *hops, float *weights)
{
    size_t count = 0;
    for (uint32_t port = 0; port < weft_radix(mending->remnant, query->at); port++) {
        WeftRouteQuery end = *query;
        if (mending->shape->leads_nearer(mending, query, port) != leads_nearer ||
            !move(mending, &end, port, &hops[count]) || hops[count].lane >= search.end_lane)
            continue;
        weights[count] = weight_of(mending, &end, search.moves);
        count += weights[count] > search.to_beat;
    }
    return count;
}

/* The nearer ones, if there are any. */
static size_t list_moves(const WeftMending *mending, const WeftRouteQuery *query, Search search,
                         WeftHop *hops, float *weights)
{
    size_t count = list_some(mending, query, search, true, hops, weights);
    return count ? count : list_some(mending, query, search, false, hops, weights);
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
    Search search = { .moves = 1, .to_beat = survival, .end_lane = mending->end_lane };
    if (survival > 0)
        return list_moves(mending, query, search, hops, weights);
    size_t count = 0;
    if (mending->shape->fan_out && query->in_lane > mending->tree_lane)
        count = list_moves(mending, query, (Search){ 1, 0, query->in_lane + 1U }, hops, weights);
    bool may_move = query->in_lane != mending->tree_lane;
    for (; may_move && count == 0 && search.moves <= MOST_MOVES_AHEAD; search.moves++)
        count = list_moves(mending, query, search, hops, weights);
    if (count > 0)
        return count;
    weights[0] = 1;
    return (may_move && press_on(mending, query, hops)) || follow_tree(mending, query, hops);
}
