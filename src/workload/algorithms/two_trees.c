#include "workload/algorithms/two_trees.h"

#include "workload/algorithms/algorithms.h"

/* Places are numbered in order, so that subtrees are runs of neighbours. The lowest bit of a place
 * gives its height, and place 0 stands above them all. */
static uint32_t parent_of(uint32_t place, uint32_t count)
{
    uint32_t bit = place & -place, above = (place - bit) | 2 * bit;
    return above < count ? above : place - bit;
}

static uint32_t find_children(uint32_t place, uint32_t count, uint32_t children[2])
{
    uint32_t reach = (place ? place & -place : 1u << weft_doublings(count)) / 2, found = 0;
    if (place > 0 && reach > 0)
        children[found++] = place - reach;
    while (place + reach >= count)
        reach /= 2;
    if (reach > 0)
        children[found++] = place + reach;
    return found;
}

/* The second tree is the first in a mirror, which turns ranks into places and back. The odd places,
 * which are the leaves, become the even ones. */
static uint32_t mirrored(uint32_t tree, uint32_t place, uint32_t count)
{
    if (tree == 0)
        return place;
    return count % 2 == 0 ? count - 1 - place : (2 * count - 2 - place) % count;
}

WeftTreeLinks weft_tree_links(uint32_t tree, uint32_t place, uint32_t count)
{
    uint32_t own = mirrored(tree, place, count), parent = parent_of(own, count);
    WeftTreeLinks links = { own > 0 ? mirrored(tree, parent, count) : WEFT_NONE,
                            .is_first_child = own < parent };
    links.child_count = find_children(own, count, links.children);
    for (uint32_t i = 0; i < links.child_count; i++)
        links.children[i] = mirrored(tree, links.children[i], count);
    return links;
}

uint32_t weft_tree_height(uint32_t count)
{
    return count > 1 ? weft_doublings(count) : 0;
}
