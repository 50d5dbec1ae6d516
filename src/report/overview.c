#include "report/sections.h"

#include "report/chart.h"
#include "report/handicaps.h"
#include "report/models.h"

enum {
    CURVES_NAMED = 4,
    CURVES_PLOTTED = 6,
    FEWEST_PLOTTED = 3, /* points on some curve */
};

/* "torus:4x4 with switch.lanes=1", from a curve's entry or one of its rows. */
static char *describe(json_t *curve, json_t *row)
{
    g_autoptr(json_t) settings = json_object();
    json_object_update(settings, json_object_get(curve, "settings"));
    if (json_object_get(row, "traffic.load"))
        json_object_set(settings, "traffic.load", json_object_get(row, "traffic.load"));
    GString *text = g_string_new(weft_text_at(curve, "fabric"));
    const char *key, *separator = " with ";
    json_t *value;
    json_object_foreach (settings, key, value) {
        WeftLabel number = weft_show_number(value, WEFT_SHOW_PLAIN);
        g_string_append_printf(text, "%s%s=%s", separator, key,
                               json_is_string(value) ? json_string_value(value) : number.text);
        separator = " ";
    }
    return g_string_free(text, false);
}

char *weft_curve_name(json_t *curves, size_t index)
{
    json_t *curve = json_array_get(curves, index), *value;
    bool is_one_fabric = true;
    for (size_t i = 0; i < json_array_size(curves); i++)
        is_one_fabric &= g_str_equal(weft_text_at(json_array_get(curves, i), "fabric"),
                                     weft_text_at(curve, "fabric"));
    json_t *settings = json_object_get(curve, "settings");
    GString *name = g_string_new(
        is_one_fabric && json_object_size(settings) ? "" : weft_text_at(curve, "fabric"));
    const char *key;
    json_object_foreach (settings, key, value)
        g_string_append_printf(name, "%s%s", name->len ? " " : "",
                               json_is_string(value)
                                   ? json_string_value(value)
                                   : weft_show_number(value, WEFT_SHOW_PLAIN).text);
    return g_string_free(name, false);
}

static size_t point_count(json_t *curve)
{
    return (size_t)json_integer_value(json_object_get(curve, "points"));
}

typedef struct {
    json_t *curve, *row, *value;
} Extreme;

/* The lowest and the highest value in a column of the summary. False if it has none. */
static bool find_extremes(json_t *document, const char *column, Extreme *low, Extreme *high)
{
    json_t *curves = json_object_get(document, "curves");
    json_t *summary = json_object_get(document, "summary");
    *low = *high = (Extreme){ 0 };
    for (size_t i = 0, next = 0; i < json_array_size(curves); i++) {
        json_t *curve = json_array_get(curves, i);
        for (size_t left = point_count(curve); left && next < json_array_size(summary); left--) {
            json_t *row = json_array_get(summary, next++), *value = json_object_get(row, column);
            if (!json_is_number(value))
                continue;
            if (!low->value || json_number_value(value) < json_number_value(low->value))
                *low = (Extreme){ curve, row, value };
            if (!high->value || json_number_value(value) > json_number_value(high->value))
                *high = (Extreme){ curve, row, value };
        }
    }
    return low->value != NULL;
}

static bool write_range(GString *out, json_t *document, WeftField measure)
{
    Extreme low, high;
    if (!find_extremes(document, measure.path, &low, &high))
        return false;
    WeftLabel least = weft_show_number(low.value, measure.show);
    WeftLabel most = weft_show_number(high.value, measure.show);
    bool is_of_curve = measure.show == WEFT_SHOW_LOAD;
    g_autofree char *lowest = describe(low.curve, is_of_curve ? NULL : low.row);
    g_autofree char *highest = describe(high.curve, is_of_curve ? NULL : high.row);
    if (g_str_equal(least.text, most.text)) {
        weft_write_line(out, "%s is %s.", measure.label, least.text);
        return true;
    }
    weft_write_line(out, "%s is lowest, at %s, on %s.", measure.label, least.text, lowest);
    weft_write_line(out, "It is highest, at %s, on %s.", most.text, highest);
    return true;
}

static void write_steps(GString *out, json_t *document)
{
    Extreme low, high;
    if (write_range(out, document, (WeftField){ "The time of a step", "step_ns", WEFT_SHOW_NS }) &&
        find_extremes(document, "batch", &low, &high) && !json_equal(low.value, high.value))
        write_range(out, document,
                    (WeftField){ "The steps differ in batch. The count of tokens a second",
                                 "tokens_per_s", WEFT_SHOW_LARGE });
}

static void write_saturation(GString *out, json_t *curve)
{
    json_t *load = json_object_get(curve, "saturation_load");
    g_autofree char *name = describe(curve, NULL);
    if (!json_is_number(load))
        return;
    if (json_number_value(load) < MAX(json_number_value(json_object_get(curve, "full_load")), 1))
        weft_write_line(out, "%s saturates above a load of %s.", name,
                        weft_show_number(load, WEFT_SHOW_LOAD).text);
    else if (json_is_object(json_object_get(curve, "loss")))
        weft_write_line(out, "%s holds no host back, even at full load.", name);
    else
        weft_write_line(out, "%s does not saturate, even at full load.", name);
}

static double loss_of(json_t *curve)
{
    return json_number_value(weft_json_at(curve, "loss.ratio"));
}

static int most_lost_first(const void *first, const void *second)
{
    double a = loss_of(*(json_t *const *)first), b = loss_of(*(json_t *const *)second);
    return (a < b) - (a > b);
}

static void write_loss(GString *out, json_t *curve, bool has_load)
{
    g_autofree char *name = describe(curve, NULL);
    bool has_loads = point_count(curve) > 1;
    WeftLabel load = weft_label(", %s a load of %s", has_loads ? "from" : "at",
                                weft_show_at(curve, "loss.from_load", WEFT_SHOW_LOAD).text);
    weft_write_line(out, "%s loses %s%.3g%% of its packets%s.", name, has_loads ? "up to " : "",
                    100 * loss_of(curve), has_load || has_loads ? load.text : "");
}

void weft_write_study_losses(GString *out, json_t *document)
{
    json_t *curves = json_object_get(document, "curves");
    g_autoptr(GPtrArray) lossy = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(curves); i++)
        if (loss_of(json_array_get(curves, i)) > 0)
            g_ptr_array_add(lossy, json_array_get(curves, i));
    g_ptr_array_sort(lossy, most_lost_first);
    bool is_endless = !json_is_number(weft_json_at(document, "runs.0.messages.sent"));
    for (guint i = 0; i < lossy->len && (i == 0 || lossy->len <= CURVES_NAMED); i++)
        write_loss(out, lossy->pdata[i],
                   is_endless ||
                       json_number_value(weft_json_at(lossy->pdata[i], "loss.from_load")) != 1);
    if (lossy->len > CURVES_NAMED)
        weft_write_line(out, "Curves that lose packets: %u of %zu.", lossy->len,
                        json_array_size(curves));
}

void weft_write_luck(GString *out, json_t *document)
{
    json_t *runs = json_object_get(document, "runs"),
           *summary = json_object_get(document, "summary");
    bool is_hashed = weft_is_hashed(document),
         is_one_draw = !json_object_get(json_object_get(document, "varied"), "run.seed");
    for (size_t i = 0; i < json_array_size(runs); i++)
        is_hashed |= weft_is_hashed(json_array_get(runs, i));
    is_one_draw &= json_integer_value(json_object_get(document, "seeds")) <= 1;
    for (size_t i = 0; i < json_array_size(summary); i++)
        is_one_draw &=
            json_integer_value(json_object_get(json_array_get(summary, i), "seeds")) <= 1;
    if (is_hashed && is_one_draw)
        weft_write_line(out, "Under ecmp, paths are hashed, and this is one draw; set run.seeds to "
                             "average several.");
}

/* Returns whether any point has lost messages of a finite workload. */
static bool write_unfinished(GString *out, json_t *runs)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        count += json_number_value(weft_json_at(json_array_get(runs, i), "messages.lost")) > 0;
    if (count > 0)
        weft_write_line(out, "Never finished, for loss of messages: %zu of %zu runs.", count,
                        json_array_size(runs));
    return count > 0;
}

static size_t count_inconclusive(json_t *summary)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(summary); i++)
        count += weft_is_inconclusive(json_array_get(summary, i));
    return count;
}

static void write_doubts(GString *out, size_t count, json_t *summary)
{
    if (count > 0)
        weft_write_line(out, "Too short to judge: %zu of %zu points.", count,
                        json_array_size(summary));
}

static size_t count_true(json_t *rows, const char *column)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        count += json_is_true(json_object_get(json_array_get(rows, i), column));
    return count;
}

void weft_write_fidelity(GString *out, json_t *runs)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        count += weft_is_of_flows(json_array_get(runs, i));
    if (count > 0 && count < json_array_size(runs))
        weft_write_line(out, "Simulated as flows, not packets: %zu of %zu runs.", count,
                        json_array_size(runs));
    else if (count > 0)
        weft_write_line(out, "Simulated as flows, not packets.");
}

void weft_write_study_finding(GString *out, json_t *document)
{
    static const WeftField measures[] = {
        { "The saturation load", "saturation_load", WEFT_SHOW_LOAD },
        { "The time to finish", "completion_ns", WEFT_SHOW_NS },
        { "Mean latency", "latency_mean_ns", WEFT_SHOW_NS },
        { "Throughput", "throughput_gbps", WEFT_SHOW_GBPS },
    };
    json_t *curves = json_object_get(document, "curves");
    json_t *summary = json_object_get(document, "summary");
    bool has_unfinished = write_unfinished(out, json_object_get(document, "runs"));
    weft_write_study_losses(out, document);
    size_t inconclusive = count_inconclusive(summary);
    bool doubt_leads = 2 * inconclusive >= json_array_size(summary);
    if (doubt_leads)
        write_doubts(out, inconclusive, summary);
    size_t start = out->len, count = json_array_size(curves);
    bool is_ranked = weft_rank_models_by_saturation(out, document);
    for (size_t i = 0; i < count && count <= CURVES_NAMED && !is_ranked; i++)
        write_saturation(out, json_array_get(curves, i));
    bool is_of_saturation = out->len > start;
    /* The figures of those that finished would pass for the figures of all. */
    bool is_of_models = !has_unfinished && weft_rank_models_by_time(out, document);
    if (!has_unfinished && !is_of_models)
        write_steps(out, document);
    for (size_t i = 0; i < G_N_ELEMENTS(measures) && out->len == start && !has_unfinished; i++)
        is_of_saturation = write_range(out, document, measures[i]) && i == 0;

    size_t saturated = count_true(summary, "saturated"), deadlocked = 0;
    for (size_t i = 0; i < count; i++)
        deadlocked += weft_document_deadlock(json_array_get(curves, i)) != NULL;
    if (deadlocked > 0)
        weft_write_line(out, "Curves that end in a deadlock: %zu of %zu.", deadlocked, count);
    else if (saturated > 0 && !is_of_saturation && !is_of_models)
        weft_write_line(out, "Points that saturate, and so have no steady latency: %zu of %zu.",
                        saturated, json_array_size(summary));
    if (!doubt_leads)
        write_doubts(out, inconclusive, summary);
    weft_write_fidelity(out, json_object_get(document, "runs"));
    weft_write_luck(out, document);
    g_string_append_c(out, '\n');
}

/* Returns the most points that any curve has. */
static unsigned gather_points(GArray *points, json_t *curves, json_t *summary)
{
    unsigned most = 0;
    for (unsigned i = 0, next = 0; i < json_array_size(curves); i++) {
        unsigned before = points->len;
        for (size_t left = point_count(json_array_get(curves, i));
             left && next < json_array_size(summary); left--) {
            json_t *row = json_array_get(summary, next++);
            WeftChartPoint point = { json_number_value(json_object_get(row, "offered_load")),
                                     json_number_value(json_object_get(row, "latency_mean_ns")),
                                     i };
            if (point.load > 0 && point.latency_ns > 0 && point.latency_ns < (double)INT64_MAX)
                g_array_append_val(points, point);
        }
        most = MAX(most, points->len - before);
    }
    return most;
}

void weft_write_study_chart(GString *out, json_t *document)
{
    json_t *curves = json_object_get(document, "curves");
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(WeftChartPoint));
    if (json_array_size(curves) > CURVES_PLOTTED ||
        gather_points(points, curves, json_object_get(document, "summary")) < FEWEST_PLOTTED)
        return;
    weft_write_line(out, "Mean latency on a log scale, against offered load:");
    weft_write_chart(out, points);
    for (unsigned i = 0; i < json_array_size(curves) && json_array_size(curves) > 1; i++) {
        g_autofree char *name = describe(json_array_get(curves, i), NULL);
        weft_write_line(out, "%12c  %s", 'a' + i, name);
    }
    if (json_array_size(curves) > 1)
        weft_write_line(out, "%12c  %s", '*', "several");
    g_string_append_c(out, '\n');
}
