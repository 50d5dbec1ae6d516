/* The report of `weft calibrate`. */
#include "report/fields.h"
#include "report/report.h"

static void write_finding(GString *out, json_t *document)
{
    json_t *fit = json_object_get(document, "fit");
    if (weft_number_at(fit, "timings") == 0) {
        g_string_append(out, "Nothing was fitted: the measurements do not suit this fabric.\n");
        return;
    }
    g_string_append_printf(
        out,
        "The model fits %.0f timings with a median error of %.1f%%, against "
        "%.1f%% uncalibrated. Nine in ten are within %.1f%%.\n",
        weft_number_at(fit, "timings"), 100 * weft_number_at(fit, "median_error"),
        100 * weft_number_at(fit, "default_median_error"), 100 * weft_number_at(fit, "p90_error"));
}

static const char *remark_on(json_t *parameter)
{
    static const char *const remarks[][2] = {
        { "at-bound", "fitted, at its bound" },
        { "undetermined", "the timings do not fix it" },
        { "given", "given, so not fitted" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++)
        if (g_str_equal(weft_text_at(parameter, "status"), remarks[i][0]))
            return remarks[i][1];
    return "fitted";
}

static void write_parameters(GString *out, json_t *parameters)
{
    g_autoptr(WeftColumns) table = weft_columns_new(4);
    weft_columns_start_row(table);
    for (const char *const *label = (const char *[]){ "parameter", "default", "value", NULL };
         *label; label++)
        weft_columns_add(table, "%s", *label);
    size_t i;
    json_t *parameter;
    json_array_foreach (parameters, i, parameter) {
        weft_columns_start_row(table);
        weft_columns_add(table, "%s", weft_text_at(parameter, "key"));
        weft_columns_add(table, "%s", weft_text_at(parameter, "default"));
        weft_columns_add(table, "%s", weft_text_at(parameter, "value"));
        weft_columns_add(table, "%s", remark_on(parameter));
    }
    weft_columns_write_apart(table, out);
}

static void add_point(WeftColumns *table, json_t *point)
{
    weft_columns_start_row(table);
    weft_columns_add(table, "%s", weft_show_size(weft_number_at(point, "bytes")).text);
    weft_columns_add(table, "%.1f", weft_number_at(point, "measured_ns") / 1000);
    weft_columns_add(table, "%.1f", weft_number_at(point, "predicted_ns") / 1000);
    weft_columns_add(table, "%+.1f%%", 100 * weft_number_at(point, "error"));
    weft_columns_add(table, "%.2f", weft_number_at(point, "measured_bus_bandwidth_gbps") / 8);
    weft_columns_add(table, "%.2f", weft_number_at(point, "predicted_bus_bandwidth_gbps") / 8);
    weft_columns_add(table, "%s", weft_text_at(point, "method"));
}

static void write_benchmark(GString *out, json_t *benchmark)
{
    static const char *const labels[] = { "size",       "measured us",    "predicted us", "error",
                                          "busbw GB/s", "predicted GB/s", "simulated as" };
    double nodes = weft_number_at(benchmark, "nodes"),
           gpus = weft_number_at(benchmark, "gpus_per_node");
    g_string_append_c(out, '\n');
    weft_write_line(out, "%s on %.0f node%s of %.0f GPU%s, from %s: %smedian error %.1f%%",
                    weft_text_at(benchmark, "collective"), nodes, nodes == 1 ? "" : "s", gpus,
                    gpus == 1 ? "" : "s", weft_text_at(benchmark, "source"),
                    json_is_true(json_object_get(benchmark, "fitted")) ? "" : "not fitted; ",
                    100 * weft_number_at(benchmark, "median_error"));
    if (json_is_string(json_object_get(benchmark, "inferred")))
        weft_write_line(out, "Inferred: %s.", weft_text_at(benchmark, "inferred"));
    g_autoptr(WeftColumns) table = weft_columns_new(0);
    weft_columns_start_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        weft_columns_add(table, "%s", labels[i]);
    size_t i;
    json_t *point;
    json_array_foreach (json_object_get(benchmark, "points"), i, point)
        add_point(table, point);
    weft_columns_write(table, out);
}

static void write_text(GString *out, json_t *document)
{
    write_finding(out, document);
    size_t i;
    json_t *benchmark;
    json_array_foreach (json_object_get(document, "benchmarks"), i, benchmark)
        write_benchmark(out, benchmark);
    write_parameters(out, json_object_get(document, "parameters"));
}

static json_t *rows(json_t *document)
{
    static const char *const shared[] = { "source", "collective", "nodes", "gpus_per_node",
                                          "fitted" };
    json_t *list = json_array(), *benchmark, *point;
    size_t i, j;
    json_array_foreach (json_object_get(document, "benchmarks"), i, benchmark) {
        json_array_foreach (json_object_get(benchmark, "points"), j, point) {
            json_t *row = json_object();
            for (size_t k = 0; k < G_N_ELEMENTS(shared); k++)
                json_object_set(row, shared[k], json_object_get(benchmark, shared[k]));
            json_object_update(row, point);
            json_array_append_new(list, row);
        }
    }
    return list;
}

const WeftReport weft_calibrate_report = { write_text, rows, .write_headline = write_finding };
