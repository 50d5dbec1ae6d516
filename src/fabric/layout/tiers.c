/* Trees: a row for each level, leaves at the bottom, and the switches of a pod together. A pod is
 * what stays joined when the levels above are taken away; leaves go by the level above them. */
#include "fabric/distance.h"
#include "fabric/inspection/anatomy.h"
#include "fabric/inventory.h"
#include "fabric/layout/styles.h"
#include "fabric/names.h"

#include <math.h>
#include <string.h>

enum {
    WIDEST_ROW = 96,
    MOST_FOUND_LEVELS = 8,
    CORES_TO_A_STRAY = 20,
};

/* The pod, last in each row, of the switches that serve no compute host. */
static const uint32_t service_pod = WEFT_NONE;

static const double pod_shrink = 0.84;

typedef struct {
    uint32_t key; /* first, so that seats sort as numbers do */
    uint32_t at, level, pod;
} Seat;

static void seat_generated(const WeftFabric *fabric, Seat *seats)
{
    const WeftTree *tree = &fabric->tree;
    for (uint32_t at = 0, level = 0; at < fabric->switch_count; at++) {
        level += level + 1 < tree->level_count && at == tree->levels[level + 1].first_switch;
        uint32_t size = level ? tree->levels[level].width : MAX(tree->levels[1].children, 1);
        seats[at] = (Seat){ .at = at,
                            .level = level,
                            .pod = (at - tree->levels[level].first_switch) / size };
    }
}

/* Shorter names first, so that leaf9 comes before leaf10. */
static int compare_names(const void *first, const void *second, void *inventory)
{
    const WeftIdentity *devices = ((const WeftInventory *)inventory)->devices;
    const char *a = devices[((const Seat *)first)->at].name;
    const char *b = devices[((const Seat *)second)->at].name;
    if (strlen(a) != strlen(b))
        return strlen(a) < strlen(b) ? -1 : 1;
    return strcmp(a, b);
}

/* Numbers the pods up to a level in the order of their first seats, and sets the keys to them. */
static void key_by_pod(const WeftTiers *tiers, uint32_t top, Seat *seats)
{
    const WeftSwitchGraph *graph = tiers->graph;
    g_autofree uint32_t *pods = g_new0(uint32_t, graph->switch_count);
    g_autofree uint32_t *stack = g_new(uint32_t, graph->switch_count);
    for (uint32_t i = 0; i < graph->switch_count; i++) {
        uint32_t depth = 0;
        if (!pods[seats[i].at] && seats[i].level <= top)
            pods[stack[depth++] = seats[i].at] = i + 1;
        while (depth > 0) {
            uint32_t at = stack[--depth];
            for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++) {
                uint32_t far = graph->neighbours[link];
                /* Cables within a level would join the groups of a dragonfly+. */
                if (!pods[far] && tiers->levels[far] <= top &&
                    tiers->levels[far] != tiers->levels[at])
                    pods[stack[depth++] = far] = i + 1;
            }
        }
        seats[i].key = pods[seats[i].at] ? pods[seats[i].at] : WEFT_NONE;
        if (MAX(seats[i].level, 1) == top)
            seats[i].pod = seats[i].key;
    }
}

/* Whether the switches above a level join any that are apart without them. */
static bool is_joined_above(const WeftTiers *tiers, uint32_t level)
{
    const WeftSwitchGraph *graph = tiers->graph;
    g_autofree uint32_t *parts = g_new(uint32_t, graph->switch_count);
    for (uint32_t at = 0; at < graph->switch_count; at++)
        parts[at] = at;
    for (uint32_t at = 0; at < graph->switch_count; at++)
        for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++)
            if (MAX(tiers->levels[at], tiers->levels[graph->neighbours[link]]) <= level)
                parts[weft_find_root(parts, at)] = weft_find_root(parts, graph->neighbours[link]);
    for (uint32_t at = 0; at < graph->switch_count; at++) {
        uint32_t part = WEFT_NONE;
        for (uint32_t link = graph->first_link[at]; link < graph->first_link[at + 1]; link++) {
            if (tiers->levels[at] != level + 1 || tiers->levels[graph->neighbours[link]] != level)
                continue;
            uint32_t root = weft_find_root(parts, graph->neighbours[link]);
            if (part != WEFT_NONE && root != part)
                return true;
            part = root;
        }
    }
    return false;
}

/* Levels count from the hosts, so a branch without any seems to stand on the core. It hangs from
 * it. */
static void fold_strays(WeftAnatomy *anatomy)
{
    uint32_t *levels = anatomy->tiers.levels, count = anatomy->fabric->switch_count;
    uint32_t sizes[MOST_FOUND_LEVELS] = { 0 }, core = 2;
    for (uint32_t at = 0; at < count; at++)
        if (levels[at] < MOST_FOUND_LEVELS)
            sizes[levels[at]]++;
    while (core + 1 < MOST_FOUND_LEVELS && CORES_TO_A_STRAY * sizes[core + 1] > sizes[core])
        core++;
    if (is_joined_above(&anatomy->tiers, core))
        return;
    for (uint32_t at = 0; at < count; at++) {
        if (levels[at] > core && levels[at] <= 2 * core) {
            levels[at] = 2 * core - levels[at];
            anatomy->serves_compute[at] = false;
        }
    }
}

/* g_array_sort is stable, so each sort keeps the smaller pods of the one before. */
static bool seat_found(const WeftFabric *fabric, GArray *array)
{
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    fold_strays(anatomy);
    const WeftTiers *tiers = &anatomy->tiers;
    Seat *seats = &g_array_index(array, Seat, 0);
    uint32_t top = 0;
    for (uint32_t at = 0; at < array->len; at++) {
        seats[at] =
            (Seat){ .at = at, .level = tiers->levels[at] == WEFT_NONE ? 0 : tiers->levels[at] };
        top = MAX(top, seats[at].level);
    }
    if (!tiers->is_tree || top >= MOST_FOUND_LEVELS)
        return false;
    if (fabric->inventory)
        g_array_sort_with_data(array, compare_names, fabric->inventory);
    for (uint32_t level = 1; level <= top; level++) {
        key_by_pod(tiers, level, seats);
        g_array_sort(array, weft_compare_numbers);
    }
    for (uint32_t i = 0; i < array->len; i++) {
        if (!anatomy->serves_compute[seats[i].at])
            seats[i].pod = service_pod;
        seats[i].key = 2 * seats[i].level + (seats[i].pod == service_pod);
    }
    g_array_sort(array, weft_compare_numbers);
    return true;
}

static uint32_t end_of_pod(const Seat *row, uint32_t count, uint32_t first)
{
    uint32_t end = first + 1;
    while (end < count && row[end].pod == row[first].pod)
        end++;
    return end;
}

/* A mark is part of one pod or several whole ones. For now, x is a share of the row and y the
 * level. */
static void place_row(WeftLayout *layout, const Seat *row, uint32_t count, uint32_t most_marks)
{
    uint32_t pods = 0;
    for (uint32_t i = 0; i < count; i = end_of_pod(row, count, i))
        pods++;
    uint32_t apart = pods > 1 && most_marks > 1 && row[count - 1].pod == service_pod;
    uint32_t pods_a_mark = weft_parts_needed(pods - apart, most_marks - apart);
    uint32_t marks_a_pod = count <= most_marks ? count : MAX(most_marks / pods, 1);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        for (uint32_t pod = 0; pod < pods_a_mark && end < count; pod++)
            if (pod == 0 || !apart || row[end].pod != service_pod)
                end = end_of_pod(row, count, end);
        uint32_t run = weft_parts_needed(end - first, marks_a_pod);
        uint32_t marks = weft_parts_needed(end - first, run);
        for (uint32_t i = first; i < end; i++)
            layout->mark_of[row[i].at] = layout->marks->len + (i - first) / run;
        for (uint32_t mark = 0; mark < marks; mark++) {
            double offset =
                ((mark + 0.5) / marks - 0.5) * (end - first) * (pods > 1 ? pod_shrink : 1);
            weft_add_mark(layout,
                          (WeftPoint){ ((first + end) / 2.0 + offset) / count, row->level });
        }
    }
}

/* Below the widest, a power of two, which tends to cut all rows at the same places. */
static uint32_t choose_row_width(const uint32_t sizes[WEFT_MAX_LEVELS], uint32_t most_marks)
{
    for (uint32_t width = WIDEST_ROW;; width = 1U << (g_bit_storage(width - 1) - 1)) {
        uint32_t marks = 0;
        for (uint32_t level = 0; level < WEFT_MAX_LEVELS; level++)
            marks += MIN(sizes[level], width);
        if (marks <= most_marks)
            return width;
    }
}

/* A few switches above a full core get little of the height. */
static void spread_rows(WeftLayout *layout, const uint32_t *sizes, uint32_t top, uint32_t width)
{
    double heights[WEFT_MAX_LEVELS] = { 0 };
    for (uint32_t level = 1; level <= top; level++)
        heights[level] =
            heights[level - 1] + (level > 2 && 20 * sizes[level] < sizes[2] ? 0.25 : 1);
    double step = width * fmin(0.34, 0.48 / fmax(heights[top], 1));
    for (uint32_t mark = 0; mark < layout->marks->len; mark++) {
        WeftPoint *at = &g_array_index(layout->marks, WeftPoint, mark);
        *at = (WeftPoint){ at->x * width, -step * heights[(uint32_t)at->y] };
    }
    for (uint32_t level = 0; level <= top && top > 0; level++)
        weft_add_caption(layout, (WeftCaption){ { -0.02 * width, -step * heights[level] },
                                                level ? g_strdup_printf("level %u", level + 1)
                                                      : g_strdup("leaves") });
}

static void place_rows(WeftLayout *layout, const Seat *seats, uint32_t count, uint32_t most_marks)
{
    uint32_t sizes[WEFT_MAX_LEVELS] = { 0 }, top = seats[count - 1].level, widest = 4;
    for (uint32_t i = 0; i < count; i++)
        sizes[seats[i].level]++;
    uint32_t width = choose_row_width(sizes, most_marks);
    for (uint32_t level = 0; level <= top; seats += sizes[level++]) {
        /* A core is cabled to every pod, so its marks cost the most lines. */
        bool is_crowded_core =
            level > 1 && sizes[level] > width && end_of_pod(seats, sizes[level], 0) == sizes[level];
        uint32_t before = layout->marks->len;
        place_row(layout, seats, sizes[level], is_crowded_core ? MAX(width / 2, 1) : width);
        widest = MAX(widest, layout->marks->len - before);
    }
    spread_rows(layout, sizes, top, widest);
}

bool weft_lay_out_tiers(WeftLayout *layout, const WeftFabric *fabric, uint32_t most_marks)
{
    g_autoptr(GArray) seats = g_array_new(false, true, sizeof(Seat));
    g_array_set_size(seats, fabric->switch_count);
    if (fabric->tree.level_count > 0)
        seat_generated(fabric, &g_array_index(seats, Seat, 0));
    else if (!seat_found(fabric, seats))
        return false;
    layout->style = "tiers";
    layout->gathered = "neighbours on one level, pod by pod";
    place_rows(layout, &g_array_index(seats, Seat, 0), seats->len, most_marks);
    return true;
}
