/* A node may stand before those that it waits for, and streams need one order that suits all. */
#include "workload/traces/chakra/nodes.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare_ids(const void *first, const void *second)
{
    uint64_t a = ((const WeftChakraNode *)first)->id, b = ((const WeftChakraNode *)second)->id;
    return (a > b) - (a < b);
}

static bool find_prerequisites(WeftChakraRank *rank, GError **error)
{
    g_array_sort(rank->nodes, compare_ids);
    WeftChakraNode *nodes = (WeftChakraNode *)(void *)rank->nodes->data;
    for (uint32_t i = 0; i < rank->nodes->len; i++) {
        if (i > 0 && nodes[i].id == nodes[i - 1].id)
            return weft_refuse(error, "%s: two nodes have the id %" PRIu64, rank->name,
                               nodes[i].id);
        for (uint32_t k = 0; k < nodes[i].prerequisite_count; k++) {
            uint64_t *prerequisite = weft_chakra_prerequisite(rank, &nodes[i], k);
            WeftChakraNode *found = bsearch(&(WeftChakraNode){ .id = *prerequisite }, nodes,
                                            rank->nodes->len, sizeof *nodes, compare_ids);
            if (!found)
                return weft_refuse(error,
                                   "%s: node %" PRIu64 " depends on node %" PRIu64
                                   ", which is missing; the file may be truncated",
                                   rank->name, nodes[i].id, *prerequisite);
            found->is_awaited = true;
            *prerequisite = (uint64_t)(found - nodes);
        }
    }
    return true;
}

typedef struct {
    uint32_t followed; /* of its prerequisites */
    uint32_t caller;   /* the node from which the search came to it */
    uint32_t place;    /* in the order, from 1 */
    bool is_reached;
} Mark;

/* A depth-first search, which appends a node to `ordered` after all its prerequisites. */
static bool place_from(const WeftChakraRank *rank, uint32_t start, Mark *marks, GArray *ordered,
                       GError **error)
{
    marks[start] = (Mark){ .caller = WEFT_NONE, .is_reached = true };
    for (uint32_t at = start; at != WEFT_NONE;) {
        const WeftChakraNode *node = &g_array_index(rank->nodes, WeftChakraNode, at);
        if (marks[at].followed == node->prerequisite_count) {
            marks[at].place = g_array_append_vals(ordered, node, 1)->len;
            at = marks[at].caller;
            continue;
        }
        uint32_t next = (uint32_t)*weft_chakra_prerequisite(rank, node, marks[at].followed++);
        if (marks[next].place)
            continue;
        if (marks[next].is_reached)
            return weft_refuse(error,
                               "%s: node %" PRIu64 " waits for itself through a cycle of "
                               "dependencies, by way of node %" PRIu64,
                               rank->name, node->id,
                               g_array_index(rank->nodes, WeftChakraNode, next).id);
        marks[next] = (Mark){ .caller = at, .is_reached = true };
        at = next;
    }
    return true;
}

bool weft_chakra_order(WeftChakraRank *rank, GError **error)
{
    if (!find_prerequisites(rank, error))
        return false;
    uint32_t count = rank->nodes->len;
    g_autofree Mark *marks = g_new0(Mark, count + 1);
    g_autoptr(GArray) ordered = g_array_sized_new(false, false, sizeof(WeftChakraNode), count);
    for (uint32_t i = 0; i < count; i++)
        if (!marks[i].is_reached && !place_from(rank, i, marks, ordered, error))
            return false;
    for (uint32_t i = 0; i < rank->prerequisites->len; i++) {
        uint64_t *prerequisite = &g_array_index(rank->prerequisites, uint64_t, i);
        *prerequisite = marks[*prerequisite].place - 1;
    }
    g_array_unref(rank->nodes);
    rank->nodes = g_steal_pointer(&ordered);
    return true;
}
