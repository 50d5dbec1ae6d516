/* After Sanders, Speck and Träff, "Two-tree algorithms for full bandwidth broadcast, reduction and
 * scan" (2009): two binary trees over the same places, the leaves of one being the inner places of
 * the other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t parent; /* WEFT_NONE at the root, which for the first tree is place 0 */
    uint32_t child_count, children[2];
    bool is_first_child; /* of two */
} WeftTreeLinks;

WeftTreeLinks weft_tree_links(uint32_t tree, uint32_t place, uint32_t count);
/* The depth of place 1 in the first, whose way passes every power of two. */
uint32_t weft_tree_height(uint32_t count);
