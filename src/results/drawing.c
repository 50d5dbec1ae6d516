/* docs/results.md defines the fields. */
#include "results/drawing.h"

#include "base/json_values.h"
#include "fabric/names.h"
#include "results/bundles.h"
#include "results/column.h"
#include "results/directory.h"

enum {
    LONGEST_NAME = 64, /* in bytes */
    MOST_NAMED_WAYS = 64,
};

typedef struct {
    double sum, worst;
    uint32_t way, worst_port;
} Figures;

typedef struct {
    uint32_t way_count;
    uint32_t *links, *failed; /* for each way */
    Figures *figures[WEFT_MOST_LINK_MEASURES];
} Totals;

static void totals_clear(Totals *totals)
{
    g_free(totals->links);
    g_free(totals->failed);
    for (size_t i = 0; i < WEFT_MOST_LINK_MEASURES; i++)
        g_free(totals->figures[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Totals, totals_clear)

static double rounded(double value, double steps_a_unit)
{
    return round(value * steps_a_unit) / steps_a_unit + 0.0; /* never -0 */
}

static json_t *shortened(const char *name)
{
    g_autofree char *start = g_strndup(name, LONGEST_NAME);
    return weft_json_text(start);
}

static json_t *name_switch(const WeftFabric *fabric, uint32_t at)
{
    g_autofree char *name = weft_device_name(fabric, at);
    return shortened(name);
}

static json_t *name_link(const WeftFabric *fabric, uint32_t port)
{
    g_autofree char *from = weft_port_name(fabric, port);
    g_autofree char *to = weft_port_name(fabric, fabric->ports[port].peer);
    g_autoptr(json_t) first = shortened(from), second = shortened(to);
    return json_sprintf("%s -> %s", json_string_value(first), json_string_value(second));
}

static Totals add_up(const WeftBundles *bundles, const WeftDamage *damage, WeftTime time_ps,
                     const WeftLinkMeasures *measures)
{
    uint32_t ways = 2 * bundles->list->len;
    Totals totals = { .way_count = ways,
                      .links = g_new0(uint32_t, ways),
                      .failed = g_new0(uint32_t, ways) };
    for (size_t i = 0; i < WEFT_MOST_LINK_MEASURES; i++)
        totals.figures[i] = measures->names[i] ? g_new0(Figures, ways) : NULL;
    for (uint32_t port = 0; port < bundles->whole->port_count; port++) {
        if (bundles->whole->ports[port].peer == WEFT_NONE)
            continue;
        uint32_t way = weft_way_of(bundles, port);
        totals.links[way]++;
        totals.failed[way] += damage->faults->len > 0 && damage->down_ps[port] <= time_ps;
        double values[WEFT_MOST_LINK_MEASURES] = { 0 };
        if (measures->names[0])
            measures->read(measures->context, port, values);
        for (size_t i = 0; i < WEFT_MOST_LINK_MEASURES && measures->names[i]; i++) {
            Figures *figures = &totals.figures[i][way];
            double sum = figures->sum + values[i];
            if (values[i] > figures->worst)
                *figures = (Figures){ .worst = values[i], .way = way, .worst_port = port };
            figures->sum = sum;
        }
    }
    return totals;
}

typedef struct {
    uint32_t first, switches, failed;
} Members;

static json_t *marks_to_json(const WeftBundles *bundles, const WeftDamage *damage, WeftTime time_ps)
{
    const WeftLayout *layout = &bundles->layout;
    g_autofree Members *members = g_new0(Members, layout->marks->len);
    for (uint32_t at = bundles->shown_switches; at-- > 0;) {
        members[layout->mark_of[at]].first = at;
        members[layout->mark_of[at]].switches++;
    }
    for (guint i = 0, count = weft_count_faults(damage->faults, time_ps); i < count; i++) {
        const WeftFault *fault = &g_array_index(damage->faults, WeftFault, i);
        members[layout->mark_of[fault->at]].failed += fault->local_port == WEFT_NONE;
    }
    g_autoptr(GString) x = g_string_new(NULL), y = g_string_new(NULL);
    g_autoptr(GString) switches = g_string_new(NULL), failed = g_string_new(NULL);
    json_t *names = json_array();
    for (guint mark = 0; mark < layout->marks->len; mark++) {
        weft_column_put(x, rounded(g_array_index(layout->marks, WeftPoint, mark).x, 100));
        weft_column_put(y, rounded(g_array_index(layout->marks, WeftPoint, mark).y, 100));
        weft_column_put(switches, members[mark].switches);
        weft_column_put(failed, members[mark].failed);
        json_array_append_new(names, name_switch(bundles->whole, members[mark].first));
    }
    return json_pack("{ss ss ss ss so}", "x", x->str, "y", y->str, "switches", switches->str,
                     "failed", failed->str, "names", names);
}

static json_t *bundles_to_json(const WeftBundles *bundles, const Totals *totals)
{
    g_autoptr(GString) kind = g_string_new(NULL), from = g_string_new(NULL);
    g_autoptr(GString) to = g_string_new(NULL), cables = g_string_new(NULL);
    g_autoptr(GString) failed = g_string_new(NULL);
    for (size_t i = 0; i < bundles->list->len; i++) {
        WeftBundle bundle = g_array_index(bundles->list, WeftBundle, i);
        weft_column_put(kind, bundle.kind);
        weft_column_put(from, bundle.from);
        weft_column_put(to, bundle.to);
        weft_column_put(cables, totals->links[2 * i]);
        weft_column_put(failed, totals->failed[2 * i]);
    }
    return json_pack("{ss ss ss ss ss}", "kind", kind->str, "from", from->str, "to", to->str,
                     "cables", cables->str, "failed", failed->str);
}

static int compare_worst_first(const void *first, const void *second)
{
    const Figures *a = first, *b = second;
    if (a->worst != b->worst)
        return a->worst > b->worst ? -1 : 1;
    return (a->way > b->way) - (a->way < b->way);
}

/* Sorts the figures. */
static json_t *name_worst_links(const WeftFabric *fabric, Figures *figures, uint32_t count)
{
    json_t *names = json_object();
    qsort(figures, count, sizeof *figures, compare_worst_first);
    for (uint32_t i = 0; i < MIN(count, MOST_NAMED_WAYS) && figures[i].worst > 0; i++) {
        json_object_set_new(names, weft_label("%u", figures[i].way).text,
                            name_link(fabric, figures[i].worst_port));
    }
    return names;
}

static json_t *measure_to_json(const WeftFabric *fabric, const Totals *totals, Figures *figures)
{
    g_autoptr(GString) mean = g_string_new(NULL), worst = g_string_new(NULL);
    for (uint32_t way = 0; way < totals->way_count; way++) {
        weft_column_put_measure(mean, figures[way].sum / totals->links[way]);
        weft_column_put_measure(worst, figures[way].worst);
    }
    return json_pack("{ss ss? so}", "worst", worst->str, "mean",
                     g_string_equal(mean, worst) ? NULL : mean->str, "worst_links",
                     name_worst_links(fabric, figures, totals->way_count));
}

static json_t *cycle_to_json(const WeftBundles *bundles, const GArray *cycle)
{
    g_autoptr(GString) ways = g_string_new(NULL);
    g_autofree bool *is_listed = g_new0(bool, 2 * (size_t)bundles->list->len);
    for (guint i = 0; cycle && i < cycle->len; i++) {
        uint32_t way = weft_way_of(bundles, g_array_index(cycle, WeftChannel, i).port);
        if (!is_listed[way])
            weft_column_put(ways, way);
        is_listed[way] = true;
    }
    return json_string(ways->str);
}

static json_t *layout_to_json(const WeftBundles *bundles)
{
    const WeftLayout *layout = &bundles->layout;
    g_autoptr(GString) sides = g_string_new(NULL);
    for (uint32_t d = 0; d < layout->cells.dimensions; d++)
        weft_column_put(sides, layout->cells.sides[d]);
    json_t *captions = json_array();
    for (guint i = 0; i < layout->captions->len; i++) {
        const WeftCaption *caption = &g_array_index(layout->captions, WeftCaption, i);
        json_array_append_new(captions,
                              json_pack("{sf sf ss}", "x", rounded(caption->at.x, 100), "y",
                                        rounded(caption->at.y, 100), "text", caption->text));
    }
    return json_pack("{ss ss ss? sb so}", "layout", layout->style, "sides", sides->str, "gathered",
                     layout->marks->len < bundles->outer->switch_count ? layout->gathered : NULL,
                     "has_machine_parts", bundles->whole->port_count > bundles->outer->port_count,
                     "captions", captions);
}

json_t *weft_drawing_to_json(const WeftDamage *damage, WeftTime time_ps,
                             const WeftLinkMeasures *measures, const GArray *cycle)
{
    g_auto(WeftBundles) bundles = weft_bundle_cables(damage);
    g_auto(Totals) totals = add_up(&bundles, damage, time_ps, measures);
    json_t *drawing = layout_to_json(&bundles), *by_name = json_object();
    for (size_t i = 0; i < WEFT_MOST_LINK_MEASURES && measures->names[i]; i++)
        json_object_set_new(by_name, measures->names[i],
                            measure_to_json(bundles.whole, &totals, totals.figures[i]));
    json_object_update_new(drawing, json_pack("{so so so so}", "marks",
                                              marks_to_json(&bundles, damage, time_ps), "bundles",
                                              bundles_to_json(&bundles, &totals), "measures",
                                              by_name, "cycle", cycle_to_json(&bundles, cycle)));
    json_object_set_new(drawing, "directory",
                        weft_directory_to_json(&bundles, damage, time_ps, measures));
    return drawing;
}
