#include "fabric/inspection/tiers.h"

#include "fabric/distance.h"

#include <string.h>

static const GArray *neighbours_of(const WeftTiers *tiers, uint32_t at)
{
    return tiers->neighbours->pdata[at];
}

static GPtrArray *count_neighbours(const WeftSwitchGraph *graph)
{
    GPtrArray *neighbours = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (uint32_t at = 0; at < graph->switch_count; at++) {
        g_autoptr(GArray) far = weft_numbers_new();
        g_array_append_vals(far, &graph->neighbours[graph->first_link[at]],
                            graph->first_link[at + 1] - graph->first_link[at]);
        g_ptr_array_add(neighbours, weft_count_each(far));
    }
    return neighbours;
}

GArray *weft_cabled_to(const WeftTiers *tiers, const GArray *switches)
{
    g_autoptr(GArray) all = weft_numbers_new();
    for (guint i = 0; i < switches->len; i++) {
        const GArray *far = neighbours_of(tiers, g_array_index(switches, WeftCount, i).value);
        for (guint j = 0; j < far->len; j++)
            weft_numbers_add(all, g_array_index(far, WeftCount, j).value);
    }
    return weft_count_each(all);
}

/* Twins have most of their neighbours in common, and so the same place in a tree. */
typedef struct {
    uint32_t all, marked;
} Twins;

static Twins count_twins(const WeftTiers *tiers, uint32_t at, const uint32_t *marks)
{
    const GArray *own = neighbours_of(tiers, at);
    g_autoptr(GArray) kin = weft_cabled_to(tiers, own);
    Twins twins = { 0 };
    for (guint i = 0; i < kin->len; i++) {
        WeftCount shared = g_array_index(kin, WeftCount, i);
        uint32_t either = own->len + neighbours_of(tiers, shared.value)->len - shared.count;
        if (shared.value != at && 2 * shared.count > either) {
            twins.all++;
            twins.marked += marks[shared.value] > 0;
        }
    }
    return twins;
}

static bool has_fuller_neighbour(const WeftTiers *tiers, uint32_t at, uint32_t hosts)
{
    const GArray *far = neighbours_of(tiers, at);
    for (guint i = 0; i < far->len; i++)
        if (tiers->graph->hosts[g_array_index(far, WeftCount, i).value] > hosts)
            return true;
    return false;
}

/* A spine with a few hosts has fuller leaves for neighbours. A core has them one step further, like
 * a part-filled leaf, but its twins have no hosts. */
static bool is_above_leaves(const WeftTiers *tiers, uint32_t at)
{
    const uint32_t *hosts = tiers->graph->hosts;
    const GArray *far = neighbours_of(tiers, at);
    uint32_t leaves = 0, spines = 0;
    for (guint i = 0; i < far->len; i++) {
        uint32_t next = g_array_index(far, WeftCount, i).value;
        leaves += hosts[next] > hosts[at];
        spines += has_fuller_neighbour(tiers, next, hosts[at]);
    }
    if (far->len < 2 || 2 * MAX(leaves, spines) <= far->len)
        return false;
    Twins twins = count_twins(tiers, at, hosts);
    return 2 * leaves > far->len || (twins.all > 0 && twins.marked == 0);
}

static void measure_levels(WeftTiers *tiers, const GArray *leaves)
{
    g_autofree uint32_t *order = g_new(uint32_t, tiers->fabric->switch_count);
    weft_switch_distances(tiers->fabric, (const uint32_t *)(void *)leaves->data, leaves->len,
                          tiers->levels, order);
}

static void find_levels(WeftTiers *tiers)
{
    uint32_t count = tiers->fabric->switch_count;
    g_autoptr(GArray) leaves = weft_numbers_new();
    g_autofree uint32_t *leaf_hosts = g_new0(uint32_t, count);
    for (uint32_t at = 0; at < count; at++) {
        if (tiers->graph->hosts[at] > 0 && !is_above_leaves(tiers, at)) {
            leaf_hosts[at] = tiers->graph->hosts[at];
            weft_numbers_add(leaves, at);
        }
    }
    measure_levels(tiers, leaves);
    /* A leaf whose hosts are all off would pass for a core. */
    for (uint32_t at = 0; at < count; at++)
        if (tiers->levels[at] == 2 && count_twins(tiers, at, leaf_hosts).marked > 0)
            weft_numbers_add(leaves, at);
    measure_levels(tiers, leaves);
}

static bool has_neighbour_on_level(const WeftTiers *tiers, uint32_t at)
{
    const GArray *far = neighbours_of(tiers, at);
    for (guint i = 0; i < far->len; i++)
        if (tiers->levels[g_array_index(far, WeftCount, i).value] == tiers->levels[at])
            return true;
    return false;
}

/* In a tree, cables within a level are the exception. */
static void judge_shape(WeftTiers *tiers)
{
    g_autoptr(GArray) all = weft_numbers_new(), meshed = weft_numbers_new();
    for (uint32_t at = 0; at < tiers->fabric->switch_count; at++) {
        if (tiers->levels[at] == WEFT_NONE)
            continue;
        weft_numbers_add(all, tiers->levels[at]);
        if (has_neighbour_on_level(tiers, at))
            weft_numbers_add(meshed, tiers->levels[at]);
    }
    g_autoptr(GArray) sizes = weft_count_each(all), meshed_sizes = weft_count_each(meshed);
    tiers->is_tree = sizes->len > 1 && weft_count_of(sizes, 0) > 1;
    for (uint32_t level = 0; level < sizes->len; level++) {
        if (2 * weft_count_of(meshed_sizes, level) <= weft_count_of(sizes, level))
            continue;
        if (level == 1 && sizes->len == 2)
            tiers->top_is_meshed = true;
        else
            tiers->is_tree = false;
    }
}

WeftTiers weft_find_tiers(const WeftFabric *fabric)
{
    WeftTiers tiers = { .fabric = fabric,
                        .graph = weft_switch_graph_new(fabric),
                        .levels = g_new(uint32_t, fabric->switch_count) };
    tiers.neighbours = count_neighbours(tiers.graph);
    find_levels(&tiers);
    judge_shape(&tiers);
    if (!tiers.is_tree)
        memset(tiers.levels, 0, fabric->switch_count * sizeof *tiers.levels);
    return tiers;
}

void weft_mark_above(const WeftTiers *tiers, bool *is_marked)
{
    for (uint32_t level = 1; tiers->is_tree && level < WEFT_MAX_LEVELS; level++) {
        for (uint32_t at = 0; at < tiers->fabric->switch_count; at++) {
            const GArray *far = tiers->neighbours->pdata[at];
            for (guint i = 0; tiers->levels[at] == level && i < far->len; i++) {
                uint32_t next = g_array_index(far, WeftCount, i).value;
                is_marked[at] |= tiers->levels[next] < level && is_marked[next];
            }
        }
    }
}

void weft_tiers_clear(WeftTiers *tiers)
{
    weft_switch_graph_free(tiers->graph);
    g_ptr_array_unref(tiers->neighbours);
    g_free(tiers->levels);
}
