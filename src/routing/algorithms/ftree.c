/* Fat-tree routing on a tree found in any fabric. A regular tree starts from D-mod-k (Zahavi 2010),
 * under which shifts never share a link of a full one. Paths then move only where that evens the
 * load. In any other tree, its turns fall out of step, so the paths are balanced from the start. */
#include "fabric/switch_graph.h"
#include "routing/algorithms/algorithms.h"
#include "routing/tables/balance.h"
#include "routing/tables/fat_tree.h"
#include "routing/tables/ranks.h"
#include "routing/tables/ways.h"

#include <math.h>

/* The numbers that a generator would have given, recovered from the cables. */
typedef struct {
    uint32_t first_top;  /* above it: alike for the switches of one position in every subtree */
    uint32_t first_host; /* below it: alike for the switches of one subtree */
    uint32_t parent;     /* itself at the top */
    uint32_t stride;     /* between the places of the hosts that it serves */
} Node;

typedef struct {
    const WeftFabric *fabric;
    Node *nodes;      /* by switch */
    uint32_t *repeat; /* by port: the earlier cables of its switch to the same neighbour */
    uint32_t *places; /* by host, along the leaves */
    bool is_regular;
} Tree;

static int compare_numbers(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

static int by_key(const void *one, const void *other, void *keys)
{
    return compare_numbers(((uint64_t *)keys)[*(const uint32_t *)one],
                           ((uint64_t *)keys)[*(const uint32_t *)other]);
}

static GArray *numbers_below(uint32_t count)
{
    GArray *numbers = g_array_sized_new(false, false, sizeof(uint32_t), count);
    for (uint32_t number = 0; number < count; number++)
        g_array_append_val(numbers, number);
    return numbers;
}

/* Whether the switches of each level have equally many hosts, and equally many cables. */
static bool is_regular(const WeftFabric *fabric, const uint64_t *ranks)
{
    g_autoptr(WeftSwitchGraph) graph = weft_switch_graph_new(fabric);
    g_autoptr(GArray) order = numbers_below(fabric->switch_count);
    g_array_sort_with_data(order, by_key, (void *)ranks);
    for (guint i = 1; i < order->len; i++) {
        uint32_t one = g_array_index(order, uint32_t, i - 1),
                 other = g_array_index(order, uint32_t, i);
        if (weft_rank_depth(ranks[one]) == weft_rank_depth(ranks[other]) &&
            (graph->hosts[one] != graph->hosts[other] ||
             graph->first_link[one + 1] - graph->first_link[one] !=
                 graph->first_link[other + 1] - graph->first_link[other]))
            return false;
    }
    return true;
}

static void count_repeats(const Tree *tree)
{
    const WeftFabric *fabric = tree->fabric;
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++)
        for (uint32_t other = port - weft_local_port(fabric, port); other < port; other++)
            tree->repeat[port] += weft_neighbour(fabric, other) == weft_neighbour(fabric, port);
}

static void pass_upwards(const Tree *tree, const WeftWayList *up, const Node *node)
{
    uint64_t parents = 0;
    for (const WeftWay *link = up->begin; link < up->end; link++)
        parents += tree->repeat[link->port] == 0;
    uint32_t stride = (uint32_t)MIN(node->stride * parents, WEFT_MAX_HOSTS);
    for (const WeftWay *link = up->begin; link < up->end; link++) {
        Node *parent = &tree->nodes[link->next];
        parent->first_host = MIN(parent->first_host, node->first_host);
        parent->stride = MAX(parent->stride, stride);
    }
}

static void take_from_above(const Tree *tree, const WeftWayList *up, Node *node)
{
    for (const WeftWay *link = up->begin; link < up->end; link++) {
        const Node *parent = &tree->nodes[link->next];
        if (link == up->begin || parent->first_top < node->first_top) {
            node->first_top = parent->first_top;
            node->parent = link->next;
        }
    }
}

static void number_switches(const Tree *tree, uint64_t *ranks)
{
    const WeftFabric *fabric = tree->fabric;
    g_autoptr(WeftWays) ways = weft_ways_new(fabric, ranks);
    g_autoptr(GArray) order = numbers_below(fabric->switch_count);
    g_array_sort_with_data(order, by_key, ranks);
    for (guint i = 0; i < order->len; i++) {
        uint32_t at = g_array_index(order, uint32_t, i);
        tree->nodes[at] = (Node){ at, WEFT_NONE, at, 1 };
        take_from_above(tree, weft_links_up(ways, at), &tree->nodes[at]);
    }
    for (uint32_t host = fabric->host_count; host-- > 0;)
        tree->nodes[weft_host_switch(fabric, host)].first_host = host;
    for (guint i = order->len; i-- > 0;) {
        uint32_t at = g_array_index(order, uint32_t, i);
        pass_upwards(tree, weft_links_up(ways, at), &tree->nodes[at]);
    }
}

/* Stable sorts, by leaf and then by each level above, bring the hosts of every subtree together.
 * Hosts that were numbered so already keep their order. */
static void place_hosts(const Tree *tree)
{
    uint32_t count = tree->fabric->host_count;
    g_autoptr(GArray) order = numbers_below(count);
    g_autofree uint32_t *above = g_new0(uint32_t, count);
    g_autofree uint64_t *subtrees = g_new0(uint64_t, count);
    for (uint32_t host = 0; host < count; host++)
        above[host] = weft_host_switch(tree->fabric, host);
    for (bool climbed = true; climbed;) {
        climbed = false;
        for (uint32_t host = 0; host < count; host++) {
            const Node *node = &tree->nodes[above[host]];
            subtrees[host] = node->first_host;
            climbed |= node->parent != above[host];
            above[host] = node->parent;
        }
        g_array_sort_with_data(order, by_key, subtrees);
    }
    for (uint32_t place = 0; place < count; place++)
        tree->places[g_array_index(order, uint32_t, place)] = place;
}

/* Every neighbour once before any twice, and in the same order on all switches of a level. */
static int by_position(const void *one, const void *other, void *context)
{
    const Tree *tree = context;
    const WeftWay *a = one, *b = other;
    int order = compare_numbers(tree->repeat[a->port], tree->repeat[b->port]);
    if (order == 0)
        order = compare_numbers(tree->nodes[a->next].first_top, tree->nodes[b->next].first_top);
    return order ? order : compare_numbers(a->next, b->next);
}

static void deal_hosts_of(Tree *tree, WeftTable *table, WeftWays *ways, uint32_t target)
{
    const WeftFabric *fabric = tree->fabric;
    uint32_t hosts[WEFT_MAX_RADIX], count = weft_hosts_on_switch(fabric, target, hosts);
    if (count == 0)
        return;
    weft_ways_find(ways, target);
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        const WeftWayList *list = &ways->from[at];
        for (const uint32_t *host = hosts; host < hosts + count; host++) {
            uint32_t turn = tree->places[*host] / tree->nodes[at].stride;
            uint32_t port = list->begin[turn % (uint32_t)(list->end - list->begin)].port;
            weft_table_set(table, at, *host, port - fabric->first_port[at]);
        }
    }
}

/* Returns the strain, as weft_balance_table does. */
static double fill(Tree *tree, WeftTable *table, const uint64_t *ranks)
{
    if (!tree->is_regular)
        return weft_balance_table(table, tree->fabric, ranks, NULL);
    g_autoptr(WeftWays) ways = weft_ways_new(tree->fabric, ranks);
    weft_ways_sort(ways, by_position, tree);
    for (uint32_t target = 0; target < tree->fabric->switch_count; target++) {
        weft_report_step(table->steps, "finding routes", target, tree->fabric->switch_count);
        deal_hosts_of(tree, table, ways, target);
    }
    return weft_rebalance_table(table, tree->fabric, ranks);
}

/* Hosts on two top switches have no path up and then down. Hung from a leaf, the tree gives them
 * one. That may also balance better, where a top switch with a host was taken for a leaf. */
static void fill_with_better_ranks(Tree *tree, WeftTable *table, bool has_given_roots)
{
    double strain = fill(tree, table, table->ranks);
    if (strain == 0 || (has_given_roots && isfinite(strain)))
        return;
    g_autofree WeftTable *first = g_memdup2(table, weft_table_bytes(table, tree->fabric));
    table->ranks = weft_ranks_from_leaf(tree->fabric);
    weft_keep_better_table(table, fill(tree, table, table->ranks), first, strain, tree->fabric);
}

bool weft_ftree_prepare(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    const char *roots_path = weft_settings_text(settings, "routing.roots");
    WeftTable *table = weft_table_attach(routing, error);
    if (!table)
        return false;
    table->ranks = weft_fat_tree_ranks(fabric, roots_path, error);
    if (!table->ranks)
        return false;
    routing->is_deadlock_free = true;

    g_autofree Node *nodes = g_new0(Node, fabric->switch_count);
    g_autofree uint32_t *repeat = g_new0(uint32_t, fabric->port_count);
    g_autofree uint32_t *places = g_new0(uint32_t, fabric->host_count);
    Tree tree = { fabric, nodes, repeat, places, is_regular(fabric, table->ranks) };
    count_repeats(&tree);
    number_switches(&tree, table->ranks);
    place_hosts(&tree);
    fill_with_better_ranks(&tree, table, *roots_path);
    return true;
}
