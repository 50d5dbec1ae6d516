#include "routing/mending/spanning_tree.h"

/* WEFT_NONE unless the intact fabric has a switch there, and the link is alive. */
static uint32_t next_switch(const WeftFabric *remnant, const WeftFabric *intact, uint32_t at,
                            uint32_t port)
{
    return weft_is_switch(intact, weft_neighbour(intact, intact->first_port[at] + port))
               ? weft_neighbour(remnant, remnant->first_port[at] + port)
               : WEFT_NONE;
}

static bool has_lost_a_link(const WeftFabric *remnant, const WeftFabric *intact, uint32_t at)
{
    for (uint32_t port = 0; port < weft_radix(intact, at); port++)
        if (weft_is_switch(intact, weft_neighbour(intact, intact->first_port[at] + port)) &&
            remnant->ports[remnant->first_port[at] + port].peer == WEFT_NONE)
            return true;
    return false;
}

/* Lists the plane of order[0] in `order`, and returns how many switches it has. */
static uint32_t grow(WeftSpanningTree *tree, const WeftFabric *remnant, const WeftFabric *intact,
                     uint32_t *order)
{
    uint32_t count = 1;
    tree[order[0]].rank = count;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t port = 0; port < weft_radix(intact, order[i]); port++) {
            uint32_t next = next_switch(remnant, intact, order[i], port);
            if (next == WEFT_NONE || tree[next].rank)
                continue;
            order[count++] = next;
            tree[next].rank = count;
            tree[next].parent = order[i];
        }
    }
    return count;
}

static void label(WeftSpanningTree *tree, const uint32_t *order, uint32_t count)
{
    /* At first a label counts the switches of the siblings that come before. */
    for (uint32_t i = count - 1; i > 0; i--) {
        WeftSpanningTree *node = &tree[order[i]], *parent = &tree[node->parent];
        node->label = parent->subtree_size;
        parent->subtree_size += ++node->subtree_size;
    }
    tree[order[0]].subtree_size++;
    for (uint32_t i = 1; i < count; i++)
        tree[order[i]].label += tree[tree[order[i]].parent].label + 1;
}

WeftSpanningTree *weft_spanning_tree_new(const WeftFabric *remnant, const WeftFabric *intact)
{
    WeftSpanningTree *tree = NULL;
    g_autofree uint32_t *order = g_new(uint32_t, intact->switch_count);
    for (uint32_t root = 0; root < intact->switch_count; root++) {
        if ((tree && tree[root].rank) || !has_lost_a_link(remnant, intact, root))
            continue;
        if (!tree)
            tree = g_new0(WeftSpanningTree, intact->switch_count);
        order[0] = root;
        label(tree, order, grow(tree, remnant, intact, order));
    }
    return tree;
}

static bool is_above(const WeftSpanningTree *tree, uint32_t at, uint32_t destination)
{
    return tree[destination].label - tree[at].label < tree[at].subtree_size;
}

/* A packet goes down only to end, or to a switch above the destination, and then never climbs. */
WeftTreeMerit weft_tree_step_merit(const WeftSpanningTree *tree, uint32_t at, uint32_t next,
                                   uint32_t destination, bool ends)
{
    bool climbs = tree[next].rank < tree[at].rank;
    if (climbs && is_above(tree, at, destination))
        return WEFT_TREE_FORBIDDEN;
    if (ends)
        return WEFT_TREE_ENDS;
    if (climbs)
        return WEFT_TREE_CLIMBS;
    return is_above(tree, next, destination) ? WEFT_TREE_DESCENDS : WEFT_TREE_FORBIDDEN;
}

bool weft_would_climb_again(const WeftSpanningTree *tree, uint32_t previous, uint32_t at,
                            uint32_t destination)
{
    return tree[previous].rank < tree[at].rank && !is_above(tree, at, destination);
}
