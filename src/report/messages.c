/* Slowdown by size, and the queues behind it. */
#include "report/sections.h"

enum {
    MOST_SIDE_BY_SIDE = 6,
};

static const WeftField percentiles[] = {
    { "median", "p50", WEFT_SHOW_FACTOR },
    { "p95", "p95", WEFT_SHOW_FACTOR },
    { "p99", "p99", WEFT_SHOW_FACTOR },
    { 0 },
};

static json_t *bins_of(json_t *run)
{
    return weft_json_at(run, "message_slowdown.by_size");
}

static double top_bytes(json_t *bin)
{
    return json_number_value(json_object_get(bin, "up_to_bytes"));
}

void weft_write_slowdowns(GString *out, json_t *run)
{
    static const WeftField counts[] = { { "messages", "messages", WEFT_SHOW_PLAIN },
                                        { "unfinished", "unfinished", WEFT_SHOW_RARE },
                                        { 0 } };
    json_t *bins = bins_of(run);
    if (json_array_size(bins) == 0)
        return;
    g_autofree WeftField *known = weft_known_fields(counts, bins);
    g_autoptr(WeftColumns) table = weft_columns_new(1);
    for (size_t i = 0; i <= json_array_size(bins); i++) {
        json_t *bin = i > 0 ? json_array_get(bins, i - 1) : NULL;
        weft_columns_start_row(table);
        weft_columns_add(table, "%s",
                         bin ? weft_show_size(top_bytes(bin)).text : "slowdown, sizes up to");
        weft_columns_add_cells(table, known, bin);
        weft_columns_add_cells(table, percentiles, bin);
    }
    weft_columns_write_apart(table, out);
}

/* The least that any of the runs has above this; or 0. */
static double next_top_bytes(json_t *runs, double bytes)
{
    double next_bytes = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *bins = bins_of(json_array_get(runs, i));
        for (size_t place = 0; place < json_array_size(bins); place++) {
            double own_bytes = top_bytes(json_array_get(bins, place));
            if (own_bytes > bytes && (next_bytes == 0 || own_bytes < next_bytes))
                next_bytes = own_bytes;
        }
    }
    return next_bytes;
}

static void add_bin(WeftColumns *table, json_t *run, double bytes)
{
    json_t *bins = bins_of(run), *bin = NULL;
    for (size_t i = 0; i < json_array_size(bins); i++)
        bin = top_bytes(json_array_get(bins, i)) == bytes ? json_array_get(bins, i) : bin;
    weft_columns_add(table, "%s / %6s", weft_show_at(bin, "p50", WEFT_SHOW_FACTOR).text,
                     weft_show_at(bin, "p99", WEFT_SHOW_FACTOR).text);
}

void weft_write_study_slowdowns(GString *out, json_t *document)
{
    json_t *curves = json_object_get(document, "curves"), *runs = json_object_get(document, "runs");
    size_t count = json_array_size(curves);
    if (count > MOST_SIDE_BY_SIDE || json_array_size(runs) != count || next_top_bytes(runs, 0) == 0)
        return;
    g_autoptr(WeftColumns) table = weft_columns_new(1);
    weft_columns_start_row(table);
    weft_columns_add(table, "median / p99 slowdown, sizes up to");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = weft_curve_name(curves, i);
        weft_columns_add(table, "%s", name);
    }
    double bytes = 0;
    while ((bytes = next_top_bytes(runs, bytes)) > 0) {
        weft_columns_start_row(table);
        weft_columns_add(table, "%s", weft_show_size(bytes).text);
        for (size_t i = 0; i < count; i++)
            add_bin(table, json_array_get(runs, i), bytes);
    }
    weft_columns_write_apart(table, out);
}

json_t *weft_congested_ports(json_t *run)
{
    json_t *ports = json_array(), *others = weft_json_at(run, "ethernet.other_ports");
    json_array_extend(ports, weft_json_at(run, "ethernet.worst_ports"));
    json_int_t count = json_integer_value(json_object_get(others, "port_count"));
    if (count > 0) {
        json_t *row = json_copy(others);
        json_object_set_new(
            row, "ports",
            json_pack("[os]", json_sprintf("%lld other port%s", count, count > 1 ? "s" : ""), ""));
        json_array_append_new(ports, row);
    }
    return ports;
}

void weft_write_queues(GString *out, json_t *run)
{
    static const WeftField counts[] = {
        { "most congested, from", "ports.0", WEFT_SHOW_PLAIN },
        { "to", "ports.1", WEFT_SHOW_PLAIN },
        { "pauses", "pauses", WEFT_SHOW_RARE },
        { "paused for", "paused_ns", WEFT_SHOW_NS },
        { "marks", "marks", WEFT_SHOW_RARE },
        { "trims", "trims", WEFT_SHOW_RARE },
        { "drops", "drops", WEFT_SHOW_RARE },
        { 0 },
    };
    static const WeftField depths[] = {
        { "queues, from", "ports.0", WEFT_SHOW_PLAIN },
        { "to", "ports.1", WEFT_SHOW_PLAIN },
        { "deepest sample", "max_bytes", WEFT_SHOW_BYTES },
        { 0 },
    };
    g_autoptr(json_t) ports = weft_congested_ports(run);
    g_autofree WeftField *known = weft_known_fields(counts, ports);
    weft_write_list(out, known, ports, 2);
    if (!g_str_equal(weft_text_at(run, "scenario.run.queues"), "auto"))
        weft_write_list(out, depths, json_object_get(run, "queues"), 2);
}
