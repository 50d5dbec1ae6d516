/* The routes that survive a fault stay as they are, with the traffic that they had. At its first
 * switch, the share of a pair's traffic that a fault displaces takes a bypass to a switch whose
 * usual routes survive, and goes on from there.
 *
 * Bypasses have lanes of their own, which wait for the usual ones and never the reverse. Adaptive
 * routing's lane 0 may wait for either, since nothing waits for that. */
#include "routing/mending/mending.h"

#include "routing/mending/bypass.h"
#include "routing/mending/fat_tree.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_BYPASS_LANES = 2,
    MOST_BYPASS_LANES = 8,
    /* Candidates are drawn evenly, so weights become repeats: this many for a candidate. */
    MEAN_REPEATS = 8,
};

static size_t keep_escapes(WeftHop *hops, size_t count)
{
    size_t first = 0;
    while (!hops[first].is_escape)
        first++;
    memmove(hops, &hops[first], (count - first) * sizeof *hops);
    return count - first;
}

/* Of a routing that has escapes, those alone. */
static inline size_t usual_hops(const WeftMending *mending, const WeftRouteQuery *query,
                                WeftHop *hops)
{
    size_t count = mending->usual->candidates(mending->usual, query, hops);
    return mending->has_escapes ? keep_escapes(hops, count) : count;
}

static float survival_after(const WeftMending *mending, WeftRouteQuery query, WeftHop hop)
{
    return weft_cross_link(mending->remnant, &query, hop)
               ? mending->shape->survival(mending, &query)
               : 0;
}

float weft_survival_beyond(const WeftMending *mending, const WeftRouteQuery *query)
{
    WeftHop hops[WEFT_MAX_CANDIDATES];
    size_t count = usual_hops(mending, query, hops);
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += survival_after(mending, *query, hops[i]);
    return sum / (float)count;
}

static bool is_spared(const WeftMending *mending, const WeftRouteQuery *query)
{
    return mending->shape->is_spared && mending->shape->is_spared(mending, query);
}

static bool is_new(const WeftMending *mending, const WeftRouteQuery *query)
{
    uint32_t port = query->in_port;
    return port == WEFT_NONE || mending->faces_host[port / 64] >> port % 64 & 1;
}

static size_t repeat_by_weight(WeftHop *hops, const float *weights, size_t count)
{
    float sum = 0;
    bool are_equal = true;
    for (size_t i = 0; i < count; i++) {
        sum += weights[i];
        are_equal &= weights[i] == weights[0];
    }
    if (are_equal)
        return count;
    /* Every candidate keeps its own place, and the rest are dealt out. */
    float places = (float)MIN(MEAN_REPEATS * count, WEFT_MAX_CANDIDATES - count), owed = 0.5F;
    size_t end = count;
    for (size_t i = 0; i < count; i++)
        for (owed += places * weights[i] / sum - 1; owed >= 1 && end < WEFT_MAX_CANDIDATES; owed--)
            hops[end++] = hops[i];
    return end;
}

static void scale(float *weights, size_t count, float total)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i];
    for (size_t i = 0; i < count; i++)
        weights[i] *= total / sum;
}

/* Leaves the hops as they were if none survives. */
static size_t keep_surviving(const WeftMending *mending, const WeftRouteQuery *query, WeftHop *hops,
                             size_t count, float *weights)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        weights[kept] = survival_after(mending, *query, hops[i]);
        if (weights[kept] > 0)
            hops[kept++] = hops[i];
    }
    return kept;
}

static size_t weigh(const WeftMending *mending, WeftHop *hops, const float *weights, size_t count)
{
    return mending->usual->selection == WEFT_SELECT_RANDOM ? repeat_by_weight(hops, weights, count)
                                                           : count;
}

/* A packet that was under way when its route broke has none left, and is lost at the fault. */
G_NO_INLINE static size_t avoid_faults(const WeftMending *mending, const WeftRouteQuery *query,
                                       WeftHop *hops, size_t count)
{
    float weights[WEFT_MAX_CANDIDATES];
    size_t kept = keep_surviving(mending, query, hops, count, weights);
    return kept ? weigh(mending, hops, weights, kept) : count;
}

static inline size_t keep_to_usual(const WeftMending *mending, const WeftRouteQuery *query,
                                   WeftHop *hops)
{
    size_t count = usual_hops(mending, query, hops);
    return count == 1 || is_spared(mending, query) ? count
                                                   : avoid_faults(mending, query, hops, count);
}

/* Puts bypasses after the usual hops that are kept. Adaptive routing takes them for want of room.
 */
static size_t add_bypasses(const WeftMending *mending, const WeftRouteQuery *query, WeftHop *hops,
                           size_t kept, float *weights, float survival)
{
    WeftHop bypasses[WEFT_MAX_RADIX + 1];
    float own_weights[WEFT_MAX_RADIX + 1];
    bool is_adaptive = mending->usual->selection == WEFT_SELECT_LEAST_LOADED;
    size_t count = weft_list_bypasses(mending, query, survival, bypasses, own_weights);
    count = MIN(count, WEFT_MAX_CANDIDATES - kept);
    for (size_t i = 0; i < count; i++) {
        hops[kept + i] = bypasses[i];
        hops[kept + i].is_escape = kept > 0 && is_adaptive;
    }
    if (is_adaptive)
        return kept + count;
    scale(weights, kept, survival);
    scale(own_weights, count, 1 - survival);
    memcpy(&weights[kept], own_weights, count * sizeof *weights);
    return repeat_by_weight(hops, weights, kept + count);
}

G_NO_INLINE static size_t displace(const WeftMending *mending, const WeftRouteQuery *query,
                                   WeftHop *hops, float survival)
{
    float weights[WEFT_MAX_CANDIDATES];
    size_t count = survival > 0 ? usual_hops(mending, query, hops) : 0;
    size_t kept = keep_surviving(mending, query, hops, count, weights);
    return add_bypasses(mending, query, hops, kept, weights, survival);
}

G_NO_INLINE static size_t go_around(const WeftMending *mending, const WeftRouteQuery *query,
                                    WeftHop *hops)
{
    if (weft_bypass_goes_on(mending, query, hops))
        return 1;
    if (mending->shape->survival(mending, query) == 0)
        return displace(mending, query, hops, 0);
    WeftRouteQuery afresh = *query;
    afresh.in_lane = 0;
    return keep_to_usual(mending, &afresh, hops);
}

static inline size_t begin_route(const WeftMending *mending, const WeftRouteQuery *query,
                                 WeftHop *hops)
{
    float survival = mending->shape->survival(mending, query);
    return survival == 1 ? usual_hops(mending, query, hops)
                         : displace(mending, query, hops, survival);
}

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const WeftMending *mending = routing->state;
    if (G_UNLIKELY(query->in_lane >= mending->tree_lane))
        return go_around(mending, query, hops);
    return is_new(mending, query) ? begin_route(mending, query, hops)
                                  : keep_to_usual(mending, query, hops);
}

const WeftRouting *weft_usual_routing(const WeftRouting *routing)
{
    return routing->candidates == candidates ? ((const WeftMending *)routing->state)->usual
                                             : routing;
}

static size_t live_adaptive_hops(const WeftMending *mending, const WeftRouteQuery *query,
                                 WeftHop *hops)
{
    size_t count = mending->usual->candidates(mending->usual, query, hops), kept = 0;
    for (size_t i = 0; i < count && !hops[i].is_escape; i++) {
        WeftRouteQuery next = *query;
        if (weft_cross_link(mending->remnant, &next, hops[i]))
            hops[kept++] = hops[i];
    }
    return kept;
}

/* A packet stays on its escape, since a shortest way could lead it back to the fault. A fault also
 * overloads some escapes, and all else would jam behind them if hosts could fill them. */
static size_t adaptive_candidates(const WeftRouting *routing, const WeftRouteQuery *query,
                                  WeftHop *hops)
{
    const WeftMending *mending = routing->state;
    if (query->in_lane > 0)
        return candidates(routing, query, hops);
    size_t kept = live_adaptive_hops(mending, query, hops);
    if (kept > 0 && is_new(mending, query))
        return kept;
    WeftHop escapes[WEFT_MAX_CANDIDATES];
    size_t count = begin_route(mending, query, escapes);
    count = MIN(count, WEFT_MAX_CANDIDATES - kept);
    for (size_t i = 0; i < count; i++)
        hops[kept + i] = (WeftHop){ escapes[i].port, escapes[i].lane, .is_escape = true };
    return kept + count;
}

static void free_mending(void *state)
{
    WeftMending *mending = state;
    weft_routing_free(mending->usual);
    g_free(mending->survey);
    g_free(mending->tree);
    g_free(mending->faces_host);
    g_free(mending);
}

static uint64_t *mark_host_ports(const WeftFabric *fabric)
{
    uint64_t *bits = g_new0(uint64_t, fabric->first_port[fabric->switch_count] / 64 + 1);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t port = fabric->ports[weft_host_port(fabric, host)].peer;
        bits[port / 64] |= UINT64_C(1) << port % 64;
    }
    return bits;
}

/* Two lanes pass any one fault. The more faults a path across the fabric meets, the more turns it
 * needs; with too few lanes, packets would crowd onto the spanning tree. */
static uint32_t bypass_lanes_wanted(const WeftMending *mending)
{
    const WeftFabric *remnant = mending->remnant, *intact = remnant->intact;
    double links = 0, failed = 0, depth = 0;
    for (uint32_t port = 0; port < intact->first_port[intact->switch_count]; port++) {
        links += weft_is_switch(intact, weft_neighbour(intact, port));
        failed += remnant->ports[port].peer != intact->ports[port].peer;
    }
    uint32_t farthest = 0;
    for (uint32_t at = 0; at < intact->switch_count; at++)
        if (mending->tree[at].rank > mending->tree[farthest].rank)
            farthest = at;
    for (; mending->tree[farthest].rank > 1; farthest = mending->tree[farthest].parent)
        depth++;
    return (uint32_t)fmin(FEWEST_BYPASS_LANES + 3 * depth * failed / links, MOST_BYPASS_LANES);
}

static void add_bypass_lanes(WeftRouting *routing, WeftRouting *usual)
{
    static const WeftShapeMending *const shapes[] = {
        [WEFT_SHAPE_GRID] = &weft_grid_mending,
        [WEFT_SHAPE_TREE] = &weft_tree_mending,
        [WEFT_SHAPE_HYPERX] = &weft_hyperx_mending,
        [WEFT_SHAPE_DRAGONFLY] = &weft_dragonfly_mending,
    };
    const WeftFabric *remnant = routing->fabric;
    WeftShape shape = remnant->intact->shape;
    WeftMending *mending = g_new(WeftMending, 1);
    *mending = (WeftMending){
        .shape = shapes[shape],
        .remnant = remnant,
        .usual = usual,
        .has_escapes = usual->selection == WEFT_SELECT_LEAST_LOADED &&
                       (shape == WEFT_SHAPE_GRID || shape == WEFT_SHAPE_HYPERX),
        .tree_lane = usual->lane_count,
        .tree = weft_spanning_tree_new(remnant, remnant->intact),
        .faces_host = mark_host_ports(remnant),
    };
    uint32_t fewest = mending->tree_lane + 1;
    mending->end_lane =
        MAX(MIN(fewest + bypass_lanes_wanted(mending), routing->most_lanes), fewest);
    if (mending->shape->survey)
        mending->survey = mending->shape->survey(mending);
    routing->state = mending;
    routing->free_state = free_mending;
    routing->candidates = mending->has_escapes ? adaptive_candidates : candidates;
    routing->is_stranded = NULL;
    routing->lane_count = mending->end_lane;
    routing->mending_lanes = mending->end_lane - mending->tree_lane;
}

void weft_mend(WeftRouting *routing, WeftRouting *usual)
{
    routing->selection = usual->selection;
    routing->spreading = usual->spreading;
    routing->bubble_lanes = usual->bubble_lanes;
    routing->is_deadlock_free = usual->is_deadlock_free;
    if (usual->fabric->shape != WEFT_SHAPE_TREE)
        add_bypass_lanes(routing, usual);
    else if (!weft_mend_fat_tree(routing, usual))
        add_bypass_lanes(routing, g_memdup2(routing, sizeof *routing));
    else
        routing->is_by_destination_switch = usual->is_by_destination_switch;
}
