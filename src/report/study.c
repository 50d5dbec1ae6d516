/* The reports of `weft sweep` and `weft compare`, which both show `summary`. */
#include "report/report.h"
#include "report/sections.h"

#include <string.h>

static const WeftField measures[] = {
    { "class", "class", WEFT_SHOW_PLAIN },
    { "step", "step_ns", WEFT_SHOW_NS },
    { "routing", "routing", WEFT_SHOW_PLAIN },
    { "cut off", "hosts_cut_off", WEFT_SHOW_PLAIN },
    { "packets lost", "packets_lost", WEFT_SHOW_RARE },
    { "messages lost", "messages_lost", WEFT_SHOW_RARE },
    { "offered load", "offered_load", WEFT_SHOW_LOAD },
    { "accepted load", "accepted_load", WEFT_SHOW_LOAD },
    { "throughput", "throughput_gbps", WEFT_SHOW_GBPS },
    { "completion", "completion_ns", WEFT_SHOW_NS },
    { "job time", "time_ns", WEFT_SHOW_NS },
    { "slowdown", "slowdown", WEFT_SHOW_PLAIN },
    { "computing", "computing_mean_ns", WEFT_SHOW_NS },
    { "waiting", "waiting_mean_ns", WEFT_SHOW_NS },
    { "p99 flow", "flow_completion_p99_ns", WEFT_SHOW_NS },
    { "algorithm", "collective_algorithm", WEFT_SHOW_PLAIN },
    { "protocol", "collective_protocol", WEFT_SHOW_PLAIN },
    { "bus bandwidth", "bus_bandwidth_gbps", WEFT_SHOW_BANDWIDTH },
    { "of peak", "share_of_peak", WEFT_SHOW_PERCENT },
    { "mean latency", "latency_mean_ns", WEFT_SHOW_NS },
    { "+/- (95%)", "latency_ci95_ns", WEFT_SHOW_NS },
    { "p99 latency", "latency_p99_ns", WEFT_SHOW_NS },
    { "p99 slowdown", "message_slowdown_p99", WEFT_SHOW_FACTOR },
    { "response time", "response_time_mean_ns", WEFT_SHOW_NS },
    { "reception ratio", "reception_ratio", WEFT_SHOW_RATIO },
    { "mean hops", "hops_mean", WEFT_SHOW_PLAIN },
    { "busiest link", "link_utilization_max", WEFT_SHOW_PERCENT },
    { "pauses", "pauses", WEFT_SHOW_RARE },
    { "marks", "marks", WEFT_SHOW_RARE },
    { "trims", "trims", WEFT_SHOW_RARE },
    { "drops", "drops", WEFT_SHOW_RARE },
    { 0 },
};

/* In place of those, where a model is trained. */
static const WeftField step_measures[] = {
    { "step", "step_ns", WEFT_SHOW_NS },
    { "tokens a second", "tokens_per_s", WEFT_SHOW_LARGE },
    { "MFU", "mfu", WEFT_SHOW_PERCENT },
    { "exposed communication", "exposed_ns", WEFT_SHOW_NS },
    { "bubble", "bubble_ns", WEFT_SHOW_NS },
    { "batch", "batch", WEFT_SHOW_PLAIN },
    { "split", "split", WEFT_SHOW_PLAIN },
    { "cut off", "hosts_cut_off", WEFT_SHOW_RARE },
    { "messages lost", "messages_lost", WEFT_SHOW_RARE },
    { 0 },
};

static const WeftField limits[] = {
    { "saturation load", "saturation_load", WEFT_SHOW_LOAD },
    { "bound on the load", "bound_load", WEFT_SHOW_LOAD },
    { 0 },
};

static const char *state_of(json_t *row)
{
    if (json_is_true(json_object_get(row, "deadlocked")))
        return "deadlock";
    if (weft_is_inconclusive(row))
        return "too short";
    return json_is_true(json_object_get(row, "saturated")) ? "saturated" : "";
}

/* First the cells that tell curves apart, then the fields of an object. Without one, their names.
 */
static void add_line(WeftColumns *table, json_t *curve, const WeftField *fields, json_t *object)
{
    weft_columns_start_row(table);
    weft_columns_add(table, "%s", object ? weft_text_at(curve, "fabric") : "fabric");
    json_t *settings = json_object_get(curve, "settings"), *value;
    const char *key;
    json_object_foreach (settings, key, value) {
        if (object)
            weft_columns_add_value(table, value, WEFT_SHOW_PLAIN);
        else
            weft_columns_add(table, "%s", key);
    }
    weft_columns_add_cells(table, fields, object);
}

static WeftColumns *start_table(json_t *curves, const WeftField *fields)
{
    json_t *first = json_array_get(curves, 0);
    WeftColumns *table =
        weft_columns_new(1 + (unsigned)json_object_size(json_object_get(first, "settings")));
    add_line(table, first, fields, NULL);
    return table;
}

static bool all_train(json_t *summary)
{
    for (size_t i = 0; i < json_array_size(summary); i++)
        if (!json_object_get(json_array_get(summary, i), "step_ns"))
            return false;
    return true;
}

static void write_points(GString *out, json_t *curves, json_t *summary)
{
    g_autofree WeftField *fields =
        weft_known_fields(all_train(summary) ? step_measures : measures, summary);
    g_autoptr(WeftColumns) table = start_table(curves, fields);
    size_t next_row = 0;
    for (size_t i = 0; i < json_array_size(curves); i++) {
        json_t *curve = json_array_get(curves, i);
        json_int_t points = json_integer_value(json_object_get(curve, "points"));
        if (i > 0 && points > 1)
            weft_columns_start_row(table);
        for (json_int_t point = 0; point < points; point++) {
            json_t *row = json_array_get(summary, next_row++);
            add_line(table, curve, fields, row);
            weft_columns_add(table, "%s", state_of(row));
        }
    }
    weft_columns_write(table, out);
}

/* Of one collective, with a run for each curve, and nothing lost that needs columns of its own. */
static bool is_over_sizes(json_t *document)
{
    json_t *summary = json_object_get(document, "summary"), *row;
    size_t i;
    json_array_foreach (summary, i, row)
        if (!json_is_number(json_object_get(row, "bus_bandwidth_gbps")) ||
            json_object_get(row, "messages_lost"))
            return false;
    return json_object_get(json_object_get(document, "varied"), "traffic.size") &&
           json_array_size(json_object_get(document, "runs")) == json_array_size(summary) &&
           json_array_size(json_object_get(document, "curves")) == json_array_size(summary);
}

static void add_figure(WeftColumns *table, json_t *collective, const char *key, double unit)
{
    weft_columns_add(table, "%.2f", json_number_value(json_object_get(collective, key)) / unit);
}

/* In the columns and units of nccl-tests. */
static void write_sizes(GString *out, json_t *document)
{
    static const WeftField routings[] = { { "routing", "routing", WEFT_SHOW_PLAIN }, { 0 } };
    static const WeftField choices[] = { { "algorithm", "collective.algorithm", WEFT_SHOW_PLAIN },
                                         { "protocol", "collective.protocol", WEFT_SHOW_PLAIN },
                                         { "channels", "collective.channels", WEFT_SHOW_PLAIN },
                                         { 0 } };
    static const char *const titles[] = { "size (B)", "time (us)", "algbw (GB/s)", "busbw (GB/s)" };
    json_t *curves = json_object_get(document, "curves"), *runs = json_object_get(document, "runs");
    json_t *summary = json_object_get(document, "summary");
    g_autofree WeftField *fields = weft_known_fields(choices, runs);
    g_autofree WeftField *routing = weft_known_fields(routings, summary);
    g_autoptr(WeftColumns) table = start_table(curves, routing);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        weft_columns_add(table, "%s", titles[i]);
    weft_columns_add_cells(table, fields, NULL);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i), *collective = json_object_get(run, "collective");
        add_line(table, json_array_get(curves, i), routing, json_array_get(summary, i));
        weft_columns_add_value(table, json_object_get(collective, "total_bytes"), WEFT_SHOW_PLAIN);
        add_figure(table, collective, "round_ns", 1000);
        add_figure(table, collective, "algorithm_bandwidth_gbps", 8);
        add_figure(table, collective, "bus_bandwidth_gbps", 8);
        weft_columns_add_cells(table, fields, run);
    }
    weft_columns_write(table, out);
}

/* A row names a class's measures by columns such as "bulk.offered_load". */
static json_t *classes_of(json_t *row)
{
    json_t *classes = json_object(), *value;
    const char *column;
    json_object_foreach (row, column, value) {
        if (!g_str_has_suffix(column, ".offered_load"))
            continue;
        g_autofree char *name = g_strndup(column, strcspn(column, "."));
        json_object_set_new(classes, name, json_pack("{ss}", "class", name));
    }
    json_object_foreach (row, column, value) {
        size_t length = strcspn(column, ".");
        if (column[length])
            json_object_set(json_object_getn(classes, column, length), column + length + 1, value);
    }
    return classes;
}

/* Each is a class's measures at one point, with the curve that it is on. */
static json_t *list_class_points(json_t *curves, json_t *summary)
{
    json_t *points = json_array(), *point;
    for (size_t i = 0, row = 0; i < json_array_size(curves); i++) {
        json_t *curve = json_array_get(curves, i);
        for (json_int_t left = json_integer_value(json_object_get(curve, "points")); left > 0;
             left--) {
            g_autoptr(json_t) classes = classes_of(json_array_get(summary, row++));
            const char *name;
            json_object_foreach (classes, name, point) {
                json_object_set(point, "curve", curve);
                json_array_append(points, point);
            }
        }
    }
    return points;
}

static void write_class_points(GString *out, json_t *document)
{
    json_t *curves = json_object_get(document, "curves");
    g_autoptr(json_t) points = list_class_points(curves, json_object_get(document, "summary"));
    if (json_array_size(points) == 0)
        return;
    g_autofree WeftField *fields = weft_known_fields(measures, points);
    g_autoptr(WeftColumns) table = start_table(curves, fields);
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *point = json_array_get(points, i);
        add_line(table, json_object_get(point, "curve"), fields, point);
        weft_columns_add(table, "%s", state_of(point));
    }
    weft_columns_write_apart(table, out);
}

static bool models_differ(json_t *runs)
{
    for (size_t i = 1; i < json_array_size(runs); i++)
        if (!json_equal(weft_json_at(json_array_get(runs, i), "scenario.model"),
                        weft_json_at(json_array_get(runs, 0), "scenario.model")))
            return true;
    return false;
}

/* Which routing was assumed and why, or whose tables were used. */
static void write_route_sources(GString *out, json_t *document)
{
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *runs = json_object_get(document, "runs");
    bool names_models = models_differ(runs);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        if (!json_is_true(weft_json_at(run, "routing.assumed")) &&
            !json_is_string(weft_json_at(run, "routing.reason")) &&
            !json_is_string(weft_json_at(run, "routing.tables")))
            continue;
        g_autofree char *setup = weft_describe_setup(run);
        char *line = names_models
                         ? g_strdup_printf("%s on %s", weft_text_at(run, "scenario.model"), setup)
                         : g_strdup(setup);
        if (g_hash_table_add(written, line))
            weft_write_line(out, "%s", line);
    }
    if (g_hash_table_size(written) > 0)
        g_string_append_c(out, '\n');
}

static void write_sweep(GString *out, json_t *document)
{
    weft_write_study_finding(out, document);
    weft_write_study_chart(out, document);
    write_route_sources(out, document);
    json_t *curves = json_object_get(document, "curves");
    if (is_over_sizes(document))
        write_sizes(out, document);
    else
        write_points(out, curves, json_object_get(document, "summary"));
    write_class_points(out, document);
    weft_write_study_slowdowns(out, document);
    g_autofree WeftField *fields = weft_known_fields(limits, curves);
    if (g_strcmp0(fields->path, "saturation_load") != 0)
        return;
    g_autoptr(WeftColumns) table = start_table(curves, fields);
    for (size_t i = 0; i < json_array_size(curves); i++)
        add_line(table, json_array_get(curves, i), fields, json_array_get(curves, i));
    weft_columns_write_apart(table, out);
}

static void add_states(WeftColumns *table, json_t *summary)
{
    bool has_state = false;
    for (size_t i = 0; i < json_array_size(summary); i++)
        has_state |= *state_of(json_array_get(summary, i)) != '\0';
    if (!has_state)
        return;
    weft_columns_start_row(table);
    weft_columns_add(table, "%s", "");
    for (size_t i = 0; i < json_array_size(summary); i++)
        weft_columns_add(table, "%s", state_of(json_array_get(summary, i)));
}

/* Whoever replays an application asks first how long it takes. */
static void add_job_times(WeftColumns *table, json_t *runs)
{
    static const WeftField times[] = { { "time of the job", "completion_ns", WEFT_SHOW_NS },
                                       { 0 } };
    if (!json_is_object(weft_json_at(json_array_get(runs, 0), "messages.point_to_point")))
        return;
    weft_columns_add_fields(table, times, runs);
    weft_columns_start_row(table);
}

/* Names each run's traffic by its classes, its trace or its pattern. */
static json_t *list_traffic(json_t *runs)
{
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        size_t class_count = json_array_size(json_object_get(run, "classes"));
        json_array_append_new(
            names, class_count > 0
                       ? json_sprintf("%zu %s", class_count, class_count == 1 ? "class" : "classes")
                       : json_string(weft_text_at(run, weft_traffic_path(run))));
    }
    return names;
}

/* Traffic that all share is named once, above the table: a trace's path would widen each column. */
static void add_traffic(GString *out, WeftColumns *table, json_t *runs)
{
    g_autoptr(json_t) names = list_traffic(runs);
    bool is_shared = json_array_size(names) > 0;
    for (size_t i = 1; i < json_array_size(names); i++)
        is_shared &= json_equal(json_array_get(names, 0), json_array_get(names, i)) != 0;
    if (is_shared) {
        weft_write_line(out, "traffic: %s", json_string_value(json_array_get(names, 0)));
        g_string_append_c(out, '\n');
        return;
    }
    weft_columns_start_row(table);
    weft_columns_add(table, "traffic");
    for (size_t i = 0; i < json_array_size(names); i++)
        weft_columns_add_value(table, json_array_get(names, i), WEFT_SHOW_PLAIN);
}

static void write_comparison(GString *out, json_t *document)
{
    static const WeftField heading[] = { { "", "fabric", WEFT_SHOW_PLAIN }, { 0 } };
    json_t *first_run = json_array_get(json_object_get(document, "runs"), 0);
    static const WeftField setup[] = {
        { "model", "scenario.model", WEFT_SHOW_PLAIN },
        { "hosts simulated", "fabric.hosts", WEFT_SHOW_PLAIN },
        { "routing", "routing.algorithm", WEFT_SHOW_PLAIN },
        { "lanes", "routing.lanes", WEFT_SHOW_PLAIN },
        { 0 },
    };
    static const WeftField details[] = {
        { "jitter", "jitter_ns", WEFT_SHOW_NS },
        { "queue delay", "queue_delay_ns", WEFT_SHOW_NS },
        { "share of packets lost", "loss_ratio", WEFT_SHOW_RARE },
        { 0 },
    };
    json_t *summary = json_object_get(document, "summary");
    g_autoptr(WeftColumns) table = weft_columns_new(1);
    weft_write_study_finding(out, document);
    write_route_sources(out, document);
    weft_columns_add_fields(table, heading, summary);
    if (all_train(summary)) {
        weft_columns_add_fields(table, step_measures, summary);
        weft_columns_start_row(table);
    } else {
        add_job_times(table, json_object_get(document, "runs"));
    }
    weft_columns_add_fields(table, weft_structure_fields, json_object_get(document, "structures"));
    weft_columns_start_row(table);
    weft_columns_add_fields(table, setup, json_object_get(document, "runs"));
    add_traffic(out, table, json_object_get(document, "runs"));
    if (!all_train(summary))
        weft_columns_add_fields(table, measures, summary);
    weft_columns_add_fields(table, details, summary);
    add_states(table, summary);
    if (!json_is_number(json_object_get(first_run, "completion_ns")))
        weft_columns_add_fields(table, limits, json_object_get(document, "curves"));
    weft_columns_write(table, out);
    write_class_points(out, document);
    weft_write_study_slowdowns(out, document);
}

static json_t *rows(json_t *document)
{
    return json_incref(json_object_get(document, "summary"));
}

const WeftReport weft_sweep_report = {
    .write_text = write_sweep,
    .rows = rows,
    .write_headline = weft_write_study_finding,
};
const WeftReport weft_compare_report = {
    .write_text = write_comparison,
    .rows = rows,
    .write_headline = weft_write_study_finding,
};
