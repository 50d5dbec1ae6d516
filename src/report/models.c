/* The answer of a sweep over models alone: which is best, and by how much. */
#include "report/sections.h"

/* Closer than this, figures count as equal. */
static const double tie_share = 0.01;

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

static double value_of(json_t *row, const char *column)
{
    return json_number_value(json_object_get(row, column));
}

static int compare_rows(const void *first, const void *second, void *column)
{
    double a = value_of(*(json_t *const *)first, column);
    double b = value_of(*(json_t *const *)second, column);
    return (a > b) - (a < b);
}

static void append_rival(GString *line, json_t *row, WeftField measure, double best)
{
    double ratio = value_of(row, measure.path) / best;
    g_string_append_printf(line, "; %s %s (", weft_text_at(row, "model"),
                           weft_show_at(row, measure.path, measure.show).text);
    if (ratio < 1 + tie_share)
        g_string_append(line, "the same)");
    else if (ratio < 2)
        g_string_append_printf(line, "%.0f%% more)", 100 * (ratio - 1));
    else
        g_string_append_printf(line, "%.1f times)", ratio);
}

/* False if no model has the measure. */
static bool write_ranking(GString *out, json_t *summary, WeftField measure)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(summary); i++)
        if (value_of(json_array_get(summary, i), measure.path) > 0)
            g_ptr_array_add(rows, json_array_get(summary, i));
    if (rows->len == 0)
        return false;
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)measure.path);
    json_t *best = rows->pdata[0];
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 1; i < rows->len; i++)
        append_rival(line, rows->pdata[i], measure, value_of(best, measure.path));
    for (size_t i = 0; i < json_array_size(summary); i++)
        if (!g_ptr_array_find(rows, json_array_get(summary, i), NULL))
            g_string_append_printf(line, "; %s has none",
                                   weft_text_at(json_array_get(summary, i), "model"));
    weft_write_line(out, "%s, best first: %s %s%s.", measure.label, weft_text_at(best, "model"),
                    weft_show_at(best, measure.path, measure.show).text, line->str);
    return true;
}

static void write_saturated(GString *out, json_t *summary)
{
    json_t *row;
    size_t i;
    json_array_foreach (summary, i, row)
        if (json_is_true(json_object_get(row, "saturated")))
            weft_write_line(out, "%s saturates: of a load of %s it carries %s.",
                            weft_text_at(row, "model"),
                            weft_show_at(row, "offered_load", WEFT_SHOW_LOAD).text,
                            weft_show_at(row, "accepted_load", WEFT_SHOW_LOAD).text);
}

bool weft_write_model_finding(GString *out, json_t *document)
{
    static const WeftField step = { "Time of a step", "step_ns", WEFT_SHOW_NS };
    static const WeftField completion = { "Time to finish", "completion_ns", WEFT_SHOW_NS };
    static const WeftField mean = { "Mean latency", "latency_mean_ns", WEFT_SHOW_NS };
    static const WeftField tail = { "p99 latency", "latency_p99_ns", WEFT_SHOW_NS };
    static const WeftField slowdown = { "p99 slowdown", "message_slowdown_p99", WEFT_SHOW_FACTOR };
    json_t *summary = json_object_get(document, "summary");
    size_t count = json_array_size(weft_json_at(document, "varied.model"));
    if (count < 2 || count != json_array_size(summary))
        return false;
    size_t start = out->len;
    write_saturated(out, summary);
    bool ends = write_ranking(out, summary, step) || write_ranking(out, summary, completion);
    if (!ends)
        write_ranking(out, summary, mean);
    if (!write_ranking(out, summary, slowdown) && !ends)
        write_ranking(out, summary, tail);
    return out->len > start;
}
