/* Switches are coloured by their surroundings. While several share a colour, one of them is pinned
 * in each graph, which tells more of them apart (McKay 1981). A pin under which both graphs have
 * the same colours is never taken back: that serves for graphs as symmetric as the generated. */
#include "fabric/twin/isomorphism.h"

#include "fabric/diff/colours.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROUNDS = 16,       /* after a pin; what they leave alike, the next pin tells apart */
    MOST_FAILED_PINS = 256, /* a dragonfly may fail one for each switch of a group */
};

typedef struct {
    uint64_t colour;
    uint32_t at;
} Entry;

typedef struct {
    const WeftSwitchGraph *graph;
    uint64_t *colours;
    uint64_t *earlier; /* those of the round before */
    uint64_t *settled; /* those before the pin that is being tried */
    Entry *sorted;     /* by colour, then by number */
} Side;

static int compare_entries(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    if (a->colour != b->colour)
        return a->colour < b->colour ? -1 : 1;
    return (a->at > b->at) - (a->at < b->at);
}

/* Returns the number of colours. */
static uint32_t sort_by_colour(Side *side)
{
    uint32_t count = side->graph->switch_count, colour_count = 1;
    for (uint32_t at = 0; at < count; at++)
        side->sorted[at] = (Entry){ side->colours[at], at };
    qsort(side->sorted, count, sizeof(Entry), compare_entries);
    for (uint32_t i = 1; i < count; i++)
        colour_count += side->sorted[i].colour != side->sorted[i - 1].colour;
    return colour_count;
}

/* Returns a sum of the new colours, which does not depend on the numbering. */
static uint64_t blend_with_neighbours(Side *side)
{
    const WeftSwitchGraph *graph = side->graph;
    memcpy(side->earlier, side->colours, graph->switch_count * sizeof(uint64_t));
    uint64_t sum = 0;
    for (uint32_t at = 0; at < graph->switch_count; at++) {
        uint64_t around = 0;
        for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++)
            around += side->earlier[graph->neighbours[link]];
        sum += side->colours[at] = weft_blend(side->earlier[at], around);
    }
    return sum;
}

/* Switches with the very same neighbours, such as the leaves of one group, can be paired in any
 * order. Numbering them at once saves a pin for each. */
static void start_colours(Side *side)
{
    const WeftSwitchGraph *graph = side->graph;
    for (uint32_t at = 0; at < graph->switch_count; at++) {
        side->colours[at] = weft_blend(graph->hosts[at], 1);
        for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++)
            side->colours[at] += weft_blend(graph->neighbours[link], 0);
    }
    sort_by_colour(side);
    for (uint32_t i = 0, place = 0; i < graph->switch_count; i++) {
        const Entry *entry = &side->sorted[i];
        place = i > 0 && entry[-1].colour == entry->colour ? place + 1 : 0;
        side->colours[entry->at] = weft_blend(graph->hosts[entry->at], place);
    }
}

/* Distances carry a pin across a long graph at once, where rounds would take one link each. */
static void pin(Side *side, uint32_t pinned)
{
    const WeftSwitchGraph *graph = side->graph;
    g_autofree uint32_t *distance_from_1 = g_new0(uint32_t, graph->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, graph->switch_count);
    order[0] = pinned;
    distance_from_1[pinned] = 1;
    for (uint32_t i = 0, reached = 1; i < reached; i++) {
        uint32_t at = order[i];
        for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++) {
            uint32_t next = graph->neighbours[link];
            if (distance_from_1[next] == 0) {
                distance_from_1[next] = distance_from_1[at] + 1;
                order[reached++] = next;
            }
        }
    }
    for (uint32_t at = 0; at < graph->switch_count; at++)
        side->colours[at] = weft_blend(side->settled[at], distance_from_1[at]);
}

/* Returns whether the two still look alike. */
static bool refine(Side *one, Side *other)
{
    uint32_t colour_count = 0;
    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        if (blend_with_neighbours(one) != blend_with_neighbours(other))
            return false;
        uint32_t before = colour_count;
        colour_count = sort_by_colour(one);
        if (colour_count == before)
            break;
    }
    return true;
}

/* The first switch of the rarest colour that several share, or WEFT_NONE. */
static uint32_t choose_pin(const Side *side)
{
    uint32_t count = side->graph->switch_count, chosen = WEFT_NONE, fewest = UINT32_MAX;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && side->sorted[end].colour == side->sorted[first].colour)
            end++;
        if (end - first > 1 && end - first < fewest) {
            fewest = end - first;
            chosen = side->sorted[first].at;
        }
    }
    return chosen;
}

static bool pin_in_both(Side *one, Side *other, uint32_t pinned, uint32_t *failures)
{
    uint32_t count = one->graph->switch_count;
    memcpy(one->settled, one->colours, count * sizeof(uint64_t));
    memcpy(other->settled, other->colours, count * sizeof(uint64_t));
    for (uint32_t at = 0; at < count && *failures < MOST_FAILED_PINS; at++) {
        if (other->settled[at] != one->settled[pinned])
            continue;
        pin(one, pinned);
        pin(other, at);
        if (refine(one, other))
            return true;
        ++*failures;
    }
    return false;
}

static Side side_new(const WeftSwitchGraph *graph)
{
    uint32_t count = graph->switch_count;
    Side side = { graph, g_new(uint64_t, count), g_new(uint64_t, count), g_new(uint64_t, count),
                  g_new(Entry, count) };
    start_colours(&side);
    return side;
}

static void side_clear(Side *side)
{
    g_free(side->colours);
    g_free(side->earlier);
    g_free(side->settled);
    g_free(side->sorted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

bool weft_find_isomorphism(const WeftSwitchGraph *one, const WeftSwitchGraph *other,
                           uint32_t *partners)
{
    uint32_t count = one->switch_count;
    if (count != other->switch_count || one->host_count != other->host_count ||
        one->first_link[count] != other->first_link[count])
        return false;
    g_auto(Side) own = side_new(one);
    g_auto(Side) far = side_new(other);
    if (!refine(&own, &far))
        return false;
    uint32_t failures = 0;
    for (uint32_t pinned; (pinned = choose_pin(&own)) != WEFT_NONE;)
        if (!pin_in_both(&own, &far, pinned, &failures))
            return false;
    sort_by_colour(&far);
    for (uint32_t i = 0; i < count; i++)
        partners[own.sorted[i].at] = far.sorted[i].at;
    return true;
}
