#include "machines/bluegene/ways.h"

#include "base/random.h"

typedef struct WeftBgSurvivor {
    uint32_t sound_hops[WEFT_BG_MOST_DIRECTIONS]; /* straight on, before a missing link */
    uint32_t rank;                                /* in breadth-first order, from 1 */
    uint32_t parent;
    /* The subtree of a node has the labels from its own on (Santoro and Khatib 1985). */
    uint32_t label, subtree_size;
} Survivor;

static bool has_lost_a_link(const WeftBgWays *ways, const WeftFabric *intact, uint32_t node)
{
    for (uint32_t port = 0; port < ways->directions; port++)
        if (weft_bg_next_node(ways, node, port) !=
            weft_neighbour(intact, intact->first_port[node] + port))
            return true;
    return false;
}

static void count_sound_hops(WeftBgWays *ways, uint32_t node_count, uint32_t port)
{
    for (uint32_t node = 0; node < node_count; node++)
        ways->survivors[node].sound_hops[port] = UINT32_MAX;
    for (uint32_t end = 0; end < node_count; end++) {
        if (weft_bg_next_node(ways, end, port) != WEFT_NONE)
            continue;
        for (uint32_t node = end, hops = 0; node != WEFT_NONE;
             node = weft_bg_next_node(ways, node, port ^ 1))
            ways->survivors[node].sound_hops[port] = hops++;
    }
}

/* Lists the root's piece of the machine in `order`, and returns how many nodes it has. */
static uint32_t grow_tree(WeftBgWays *ways, uint32_t root, uint32_t *order)
{
    uint32_t count = 0;
    order[count++] = root;
    ways->survivors[root].rank = count;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t port = 0; port < ways->directions; port++) {
            uint32_t next = weft_bg_next_node(ways, order[i], port);
            if (next == WEFT_NONE || ways->survivors[next].rank)
                continue;
            order[count++] = next;
            ways->survivors[next].rank = count;
            ways->survivors[next].parent = order[i];
        }
    }
    return count;
}

/* `order` begins with the root. */
static void label_tree(Survivor *nodes, const uint32_t *order, uint32_t count)
{
    /* At first a label counts the nodes of the siblings that come before. */
    for (uint32_t i = count - 1; i > 0; i--) {
        Survivor *node = &nodes[order[i]], *parent = &nodes[node->parent];
        node->label = parent->subtree_size;
        parent->subtree_size += ++node->subtree_size;
    }
    nodes[order[0]].subtree_size++;
    for (uint32_t i = 1; i < count; i++)
        nodes[order[i]].label += nodes[nodes[order[i]].parent].label + 1;
}

/* Each piece has its root beside a fault, where the packets that must avoid it were going anyway.
 */
static void survey_damage(WeftBgWays *ways, const WeftFabric *intact)
{
    g_autofree uint32_t *order = g_new(uint32_t, intact->switch_count);
    for (uint32_t root = 0; root < intact->switch_count; root++) {
        if (!has_lost_a_link(ways, intact, root))
            continue;
        if (!ways->survivors)
            ways->survivors = g_new0(Survivor, intact->switch_count);
        if (!ways->survivors[root].rank)
            label_tree(ways->survivors, order, grow_tree(ways, root, order));
    }
    for (uint32_t port = 0; ways->survivors && port < ways->directions; port++)
        count_sound_hops(ways, intact->switch_count, port);
}

WeftBgWays *weft_bg_ways_new(const WeftFabric *whole, const WeftFabric *intact,
                             WeftGridSteps *steps)
{
    WeftBgWays *ways = g_new(WeftBgWays, 1);
    *ways =
        (WeftBgWays){ .whole = whole, .steps = steps, .directions = 2 * intact->grid.dimensions };
    for (uint32_t d = 0, stride = 1; d < intact->grid.dimensions;
         stride *= intact->grid.sides[d++]) {
        ways->strides[d] = stride;
        ways->low_bits |= steps->coordinates[stride];
    }
    survey_damage(ways, intact);
    return ways;
}

void weft_bg_ways_free(void *ways)
{
    g_aligned_free(((WeftBgWays *)ways)->steps);
    g_free(((WeftBgWays *)ways)->survivors);
    g_free(ways);
}

bool weft_bg_is_clear(const WeftBgWays *ways, uint32_t node, uint32_t destination)
{
    uint32_t to = ways->steps->coordinates[destination];
    while (node != destination) {
        uint32_t from = ways->steps->coordinates[node], port = weft_bg_ordered_port(ways, from, to);
        uint32_t mask = weft_grid_first_axis(ways->steps, from ^ to)->mask;
        uint32_t start = (from & mask) >> __builtin_ctz(mask),
                 end = (to & mask) >> __builtin_ctz(mask);
        uint32_t hops = port & 1 ? start - end : end - start;
        if ((end < start) != (port & 1))
            hops += ways->whole->grid.sides[port / 2];
        if (hops > ways->survivors[node].sound_hops[port])
            return false;
        node += (end - start) * ways->strides[port / 2];
    }
    return true;
}

static bool is_above(const WeftBgWays *ways, uint32_t node, uint32_t destination)
{
    const Survivor *nodes = ways->survivors;
    return nodes[destination].label - nodes[node].label < nodes[node].subtree_size;
}

bool weft_bg_detour_would_climb_again(const WeftBgWays *ways, uint32_t previous, uint32_t node,
                                      uint32_t destination)
{
    return ways->survivors[previous].rank < ways->survivors[node].rank &&
           !is_above(ways, node, destination);
}

typedef enum {
    FORBIDDEN,
    CLIMBS,
    DESCENDS,
    ENDS_THE_DETOUR,
} Merit;

/* A detour goes down only to end, or to a node above the destination, from which it never climbs.
 */
static Merit merit_of(const WeftBgWays *ways, uint32_t node, uint32_t next, uint32_t destination)
{
    if (next == WEFT_NONE)
        return FORBIDDEN;
    bool climbs = ways->survivors[next].rank < ways->survivors[node].rank;
    if (climbs && is_above(ways, node, destination))
        return FORBIDDEN;
    if (weft_bg_is_clear(ways, next, destination))
        return ENDS_THE_DETOUR;
    if (climbs)
        return CLIMBS;
    return is_above(ways, next, destination) ? DESCENDS : FORBIDDEN;
}

/* Among equals it takes a shortest way, and beyond that spreads the pairs evenly. */
uint32_t weft_bg_detour_port(const WeftBgWays *ways, uint32_t node, uint32_t destination)
{
    const uint32_t *coordinates = ways->steps->coordinates;
    uint32_t minimal = weft_bg_minimal_ports(ways, coordinates[node], coordinates[destination]);
    uint32_t best_port = 0, luck = weft_random_vary(node, destination);
    uint64_t best_score = 0;
    for (uint32_t port = 0; port < ways->directions; port++) {
        uint64_t merit = merit_of(ways, node, weft_bg_next_node(ways, node, port), destination);
        uint64_t score = (2 * merit + (minimal >> port & 1)) << 32 | weft_random_vary(luck, port);
        if (score > best_score) {
            best_score = score;
            best_port = port;
        }
    }
    return best_port;
}
