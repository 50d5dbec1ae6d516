#include "results/bundles.h"

#include <math.h>

enum {
    MOST_MARKS = 512,
    /* The lines of a mesh or torus never cross, so more of them can be read. */
    MOST_GRID_BUNDLES = 2048,
    MOST_BUNDLES = 1400,
};

/* A machine keeps the outer fabric's switches and their local ports. */
static bool is_outer_cable(const WeftBundles *bundles, uint32_t port)
{
    const WeftFabric *outer = bundles->outer, *whole = bundles->whole;
    uint32_t at = whole->ports[port].device, local = weft_local_port(whole, port);
    return local < weft_radix(outer, at) &&
           weft_neighbour(outer, outer->first_port[at] + local) == weft_neighbour(whole, port);
}

/* `port` is a cable's lower one, and so a switch's. */
static WeftBundle bundle_of(const WeftBundles *bundles, uint32_t port)
{
    uint32_t at = bundles->whole->ports[port].device, far = weft_neighbour(bundles->whole, port);
    uint32_t mark = bundles->layout.mark_of[at];
    if (at >= bundles->shown_switches)
        return (WeftBundle){ WEFT_BUNDLE_WITHIN, mark, mark };
    if (far >= bundles->shown_switches)
        return (WeftBundle){ WEFT_BUNDLE_TO_HOSTS, mark, mark };
    uint32_t far_mark = bundles->layout.mark_of[far];
    if (far_mark == mark || (weft_is_switch(bundles->outer, far) && !is_outer_cable(bundles, port)))
        return (WeftBundle){ WEFT_BUNDLE_WITHIN, mark, mark };
    return (WeftBundle){ WEFT_BUNDLE_BETWEEN, MIN(mark, far_mark), MAX(mark, far_mark) };
}

static uint32_t *number_of(const WeftBundles *bundles, WeftBundle bundle)
{
    size_t marks = bundles->layout.marks->len;
    return &bundles->numbers[bundle.from * (marks + 1) +
                             (bundle.kind == WEFT_BUNDLE_TO_HOSTS ? marks : bundle.to)];
}

/* Where a machine builds a node at each switch of a flat grid, the node's own switches fit in the
 * square below and to the right, row by row. */
static void unfold_nodes(WeftBundles *bundles)
{
    WeftLayout *layout = &bundles->layout;
    uint32_t nodes = bundles->outer->switch_count, count = bundles->whole->switch_count;
    if (layout->cells.dimensions == 0 || layout->cells.dimensions > 2 ||
        layout->marks->len != nodes || bundles->outer->host_count != nodes)
        return;
    uint32_t side = (uint32_t)ceil(sqrt((double)(count - nodes) / nodes));
    g_autofree uint32_t *placed = g_new0(uint32_t, nodes);
    for (uint32_t at = nodes; at < count; at++) {
        uint32_t node = layout->mark_of[at], row = placed[node] / side,
                 column = placed[node] % side;
        WeftPoint point = g_array_index(layout->marks, WeftPoint, node);
        point.x += (column + 1) / (side + 1.4);
        point.y += (row + 1) / (side + 1.4);
        placed[node]++;
        layout->mark_of[at] = layout->marks->len;
        g_array_append_val(layout->marks, point);
    }
    bundles->shown_switches = count;
}

static WeftBundles start_bundles(const WeftDamage *damage, uint32_t most_marks)
{
    WeftBundles bundles = { .outer = damage->outer,
                            .whole = damage->whole,
                            .layout = weft_lay_out(damage->outer, most_marks),
                            .list = g_array_new(false, false, sizeof(WeftBundle)) };
    bundles.shown_switches = damage->outer->switch_count;
    WeftLayout *layout = &bundles.layout;
    layout->mark_of = g_renew(uint32_t, layout->mark_of, damage->whole->switch_count);
    for (uint32_t at = damage->outer->switch_count; at < damage->whole->switch_count; at++)
        layout->mark_of[at] = WEFT_NONE;
    weft_spread_marks(damage->whole, layout->mark_of);
    if (damage->whole->switch_count <= most_marks)
        unfold_nodes(&bundles);
    bundles.numbers = g_new0(uint32_t, (size_t)layout->marks->len * (layout->marks->len + 1));
    return bundles;
}

/* False if there are too many. */
static bool list_bundles(WeftBundles *bundles)
{
    const char *style = bundles->layout.style;
    bool is_plain_grid = (g_str_equal(style, "mesh") || g_str_equal(style, "torus")) &&
                         bundles->layout.marks->len == bundles->outer->switch_count;
    uint32_t most = is_plain_grid ? MOST_GRID_BUNDLES : MOST_BUNDLES;
    for (uint32_t port = 0; port < bundles->whole->port_count; port++) {
        uint32_t peer = bundles->whole->ports[port].peer;
        if (peer == WEFT_NONE || peer < port)
            continue;
        WeftBundle bundle = bundle_of(bundles, port);
        if (*number_of(bundles, bundle))
            continue;
        if (bundles->list->len == most)
            return false;
        g_array_append_val(bundles->list, bundle);
        *number_of(bundles, bundle) = bundles->list->len;
    }
    return true;
}

/* Any 50 marks have few enough bundles, so the search ends above the least that a layout needs. */
WeftBundles weft_bundle_cables(const WeftDamage *damage)
{
    for (uint32_t most_marks = MOST_MARKS;;) {
        WeftBundles bundles = start_bundles(damage, most_marks);
        if (list_bundles(&bundles))
            return bundles;
        most_marks = bundles.layout.marks->len * 3 / 4;
        weft_bundles_clear(&bundles);
    }
}

void weft_bundles_clear(WeftBundles *bundles)
{
    weft_layout_clear(&bundles->layout);
    g_array_unref(bundles->list);
    g_free(bundles->numbers);
}

uint32_t weft_way_of(const WeftBundles *bundles, uint32_t port)
{
    const WeftPort *end = &bundles->whole->ports[port];
    WeftBundle bundle = bundle_of(bundles, MIN(port, end->peer));
    bool is_back = bundle.kind == WEFT_BUNDLE_BETWEEN
                       ? bundles->layout.mark_of[end->device] == bundle.to
                       : end->peer < port;
    return 2 * (*number_of(bundles, bundle) - 1) + is_back;
}
