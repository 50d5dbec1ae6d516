#include "machines/bluegene/ways.h"

#include "base/random.h"
#include "routing/mending/grid.h"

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
    ways->tree = weft_spanning_tree_new(whole, intact);
    if (ways->tree)
        ways->sound_links = weft_count_sound_links(whole, intact);
    return ways;
}

void weft_bg_ways_free(void *ways)
{
    g_aligned_free(((WeftBgWays *)ways)->steps);
    g_free(((WeftBgWays *)ways)->tree);
    g_free(((WeftBgWays *)ways)->sound_links);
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
        if (hops > ways->sound_links[(size_t)node * ways->directions + port])
            return false;
        node += (end - start) * ways->strides[port / 2];
    }
    return true;
}

static WeftTreeMerit merit_of(const WeftBgWays *ways, uint32_t node, uint32_t next,
                              uint32_t destination)
{
    return next == WEFT_NONE ? WEFT_TREE_FORBIDDEN
                             : weft_tree_step_merit(ways->tree, node, next, destination,
                                                    weft_bg_is_clear(ways, next, destination));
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
