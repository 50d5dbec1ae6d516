/* Mending on a fat tree, which has other ways up for nearly every fault. Under dmodk each switch
 * still has one port for each destination, so the routes fit forwarding tables. */
#include "routing/mending/fat_tree.h"

#include "fabric/distance.h"
#include "fabric/tree_layout.h"
#include "routing/algorithms/algorithms.h"
#include "routing/algorithms/tree_steps.h"
#include "routing/mending/shapes.h"
#include "routing/mending/tree_table.h"

typedef struct {
    const WeftFabric *remnant;
    WeftRouting *usual;
    const WeftTreeSteps *steps;
    /* For each switch. Whether a link has failed anywhere above it: */
    bool *is_shadowed;
    /* and the share of the top switches above it that it can still climb to. */
    float *tops_left;
    bool *is_quiet;   /* not shadowed, and no child sends it displaced traffic to spread further */
    WeftTable *table; /* NULL unless it has taken the place of the arithmetic */
} Tree;

static bool is_spared(const Tree *tree, const WeftRouteQuery *query)
{
    return !tree->is_shadowed[query->at] && !tree->is_shadowed[query->destination_switch];
}

static bool can_reach(const Tree *tree, const WeftRouteQuery *query);

// NOLINTNEXTLINE(misc-no-recursion): twice the levels deep
static bool can_reach_by(const Tree *tree, WeftRouteQuery query, uint32_t port)
{
    return weft_cross_link(tree->remnant, &query, (WeftHop){ .port = (uint16_t)port }) &&
           can_reach(tree, &query);
}

/* By a path up and then down. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool can_reach(const Tree *tree, const WeftRouteQuery *query)
{
    if (query->at == query->destination_switch || is_spared(tree, query))
        return true;
    uint32_t first, count = weft_tree_step(tree->steps, query, &first)->port_count;
    for (uint32_t port = first; port < first + count; port++)
        if (can_reach_by(tree, *query, port))
            return true;
    return false;
}

static size_t list_reaching(const Tree *tree, const WeftRouteQuery *query, uint32_t first,
                            uint32_t port_count, WeftHop *hops)
{
    size_t count = 0;
    for (uint32_t port = first; port < first + port_count; port++)
        if (can_reach_by(tree, *query, port))
            hops[count++] = (WeftHop){ .port = (uint16_t)port };
    return count;
}

static const WeftTreeLevel *level_of(const Tree *tree, uint32_t at)
{
    return &tree->remnant->tree.levels[tree->steps->places[at].level];
}

/* No host's packet comes to a switch without a way up and down, but the switch's own agents must
 * be heard, by way of a child. */
static size_t any_way(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const Tree *tree = routing->state;
    if (is_spared(tree, query))
        return tree->usual->candidates(tree->usual, query, hops);
    uint32_t first, port_count = weft_tree_step(tree->steps, query, &first)->port_count;
    size_t count = list_reaching(tree, query, first, port_count, hops);
    if (count == 0)
        count = list_reaching(tree, query, 0, level_of(tree, query->at)->down_ports, hops);
    return count ? count : tree->usual->candidates(tree->usual, query, hops);
}

static bool has_whole_route(const Tree *tree, WeftRouteQuery query)
{
    while (query.at != query.destination_switch) {
        WeftHop hop;
        tree->usual->candidates(tree->usual, &query, &hop);
        if (!weft_cross_link(tree->remnant, &query, hop))
            return false;
    }
    return true;
}

/* A destination that has lost its route, or has been led off it, takes the other ways in turn. Each
 * group counts the turns from its own hosts, so that the traffic also comes down over many links.
 */
G_NO_INLINE static size_t take_turns(const WeftRouting *routing, const WeftRouteQuery *query,
                                     WeftHop *hops)
{
    const Tree *tree = routing->state;
    const WeftTreeLevel *level = level_of(tree, query->at);
    uint32_t rank = weft_tree_host(tree->steps, query->destination).rank;
    if ((query->at - level->first_switch) % level->width == rank % level->width &&
        (is_spared(tree, query) || has_whole_route(tree, *query)))
        return tree->usual->candidates(tree->usual, query, hops);
    uint32_t first, port_count = weft_tree_step(tree->steps, query, &first)->port_count;
    size_t count = list_reaching(tree, query, first, port_count, hops);
    if (count == 0)
        return MIN(any_way(routing, query, hops), 1);
    uint32_t hosts = tree->remnant->host_count;
    uint32_t first_below =
        weft_tree_hosts_before(&tree->remnant->tree, tree->steps->places[query->at].first_place);
    uint32_t ahead = (rank + hosts - first_below) % hosts / level->width;
    uint32_t turn = ahead / port_count + ahead % port_count;
    hops[0] = hops[turn % count];
    return 1;
}

static size_t one_way(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const Tree *tree = routing->state;
    return tree->is_quiet[query->at] && !tree->is_shadowed[query->destination_switch]
               ? tree->usual->candidates(tree->usual, query, hops)
               : take_turns(routing, query, hops);
}

static size_t by_table(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const Tree *tree = routing->state;
    hops[0] = (WeftHop){ .port = weft_table_port(tree->table, query->at, query->destination) };
    return 1;
}

static bool is_stranded(const WeftRouting *routing, const WeftRouteQuery *query)
{
    return !can_reach(routing->state, query);
}

/* Parents have higher numbers than their children. Parallel cables are dealt over them in turn. */
static void survey_from_above(Tree *tree)
{
    const WeftFabric *remnant = tree->remnant;
    for (uint32_t at = remnant->switch_count; at-- > 0;) {
        const WeftTreeLevel *level = level_of(tree, at);
        uint32_t first = remnant->first_port[at] + level->down_ports;
        tree->tops_left[at] = level->parents ? 0.0F : 1.0F;
        for (uint32_t parent = 0; parent < level->parents; parent++) {
            float tops_left = 0;
            for (uint32_t uplink = parent; uplink < level->uplinks; uplink += level->parents) {
                uint32_t next = weft_neighbour(remnant, first + uplink);
                tree->is_shadowed[at] |= next == WEFT_NONE || tree->is_shadowed[next];
                tops_left = next == WEFT_NONE ? tops_left : tree->tops_left[next];
            }
            tree->tops_left[at] += tops_left / (float)level->parents;
        }
    }
}

static void mark_quiet(Tree *tree)
{
    const WeftFabric *remnant = tree->remnant;
    for (uint32_t at = 0; at < remnant->switch_count; at++) {
        const WeftTreeLevel *level = level_of(tree, at);
        tree->is_quiet[at] = !tree->is_shadowed[at];
        for (uint32_t port = 0; level->parents > 0 && port < level->down_ports; port++) {
            uint32_t child = weft_neighbour(remnant, remnant->first_port[at] + port);
            tree->is_quiet[at] &= !weft_is_switch(remnant, child) || !tree->is_shadowed[child];
        }
    }
}

static bool reaches_its_plane(const Tree *tree, const uint32_t *planes, uint32_t leaf)
{
    const WeftFabric *remnant = tree->remnant;
    WeftRouteQuery query = { .at = leaf, .destination_switch = WEFT_NONE };
    for (; query.destination < remnant->host_count; query.destination++) {
        uint32_t last = query.destination_switch;
        query.destination_switch = weft_host_switch(remnant, query.destination);
        if (query.destination_switch != last && planes[query.destination_switch] == planes[leaf] &&
            !can_reach(tree, &query))
            return false;
    }
    return true;
}

/* Two leaves that each climb to well over half of the top switches have one in common. */
static bool serves_all_pairs(const Tree *tree)
{
    const WeftFabric *remnant = tree->remnant;
    g_autofree uint32_t *planes = weft_switch_planes(remnant, NULL);
    for (uint32_t leaf = 0; leaf < remnant->tree.levels[1].first_switch; leaf++)
        if (tree->tops_left[leaf] < 0.51F && !reaches_its_plane(tree, planes, leaf))
            return false;
    return true;
}

static void free_tree(void *state)
{
    Tree *tree = state;
    weft_routing_free(tree->usual);
    g_free(tree->is_shadowed);
    g_free(tree->tops_left);
    g_free(tree->is_quiet);
    g_free(tree->table);
    g_free(tree);
}

bool weft_mend_fat_tree(WeftRouting *routing, WeftRouting *usual)
{
    const WeftFabric *remnant = routing->fabric;
    Tree *tree = g_new(Tree, 1);
    *tree = (Tree){ .remnant = remnant,
                    .usual = usual,
                    .steps = usual->state,
                    .is_shadowed = g_new0(bool, remnant->switch_count),
                    .tops_left = g_new0(float, remnant->switch_count),
                    .is_quiet = g_new(bool, remnant->switch_count) };
    survey_from_above(tree);
    mark_quiet(tree);
    routing->state = tree;
    routing->free_state = free_tree;
    routing->candidates = weft_is_dmodk(usual) ? one_way : any_way;
    routing->is_stranded = is_stranded;
    if (!serves_all_pairs(tree))
        return false;
    if (weft_is_dmodk(usual) && (tree->table = weft_even_out_small_tree(routing)))
        routing->candidates = by_table;
    return true;
}

/* The rest is for bypasses, whose usual routing is the one above. */

static float survival(const WeftMending *mending, const WeftRouteQuery *query)
{
    return can_reach(mending->usual->state, query);
}

static bool is_spared_of_bypasses(const WeftMending *mending, const WeftRouteQuery *query)
{
    return can_reach(mending->usual->state, query);
}

static bool leads_nearer(const WeftMending *mending G_GNUC_UNUSED,
                         const WeftRouteQuery *query G_GNUC_UNUSED, uint32_t port G_GNUC_UNUSED)
{
    return false;
}

/* Any turn but from down to up. */
static bool keeps_lane(const WeftMending *mending, uint32_t at, uint32_t in_port, uint32_t port)
{
    uint32_t down_ports = level_of(mending->usual->state, at)->down_ports;
    return in_port < down_ports || port < down_ports;
}

const WeftShapeMending weft_tree_mending = {
    .survival = survival,
    .is_spared = is_spared_of_bypasses,
    .leads_nearer = leads_nearer,
    .keeps_lane = keeps_lane,
};
