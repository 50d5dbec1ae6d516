#include "report/fields.h"

#include "experiment/summary.h"

#include <math.h>

WeftLabel weft_show_number(json_t *value, WeftShow show)
{
    if (json_is_boolean(value))
        return json_is_true(value) ? (WeftLabel){ "yes" } : (WeftLabel){ "no" };
    WeftLabel label = { "-" };
    if (!json_is_number(value))
        return label;
    double number = json_number_value(value);
    switch (show) {
    case WEFT_SHOW_NS:
        return weft_show_time(number * WEFT_PS_PER_NS);
    case WEFT_SHOW_GBPS:
        return weft_show_rate(number * 1e9);
    case WEFT_SHOW_PERCENT:
        g_snprintf(label.text, sizeof label.text, "%.1f%%", 100 * number);
        break;
    case WEFT_SHOW_AMOUNT:
        g_snprintf(label.text, sizeof label.text, number == floor(number) ? "%.0f" : "%.2f",
                   number);
        break;
    case WEFT_SHOW_RATIO:
    case WEFT_SHOW_LOAD:
        g_snprintf(label.text, sizeof label.text, number < 0.01 ? "%.2g" : "%.3f", number);
        break;
    case WEFT_SHOW_PLAIN:
    case WEFT_SHOW_RARE:
        g_snprintf(label.text, sizeof label.text, json_is_real(value) ? "%.4g" : "%.0f", number);
        break;
    }
    return label;
}

const char *weft_text_at(json_t *document, const char *dotted_path)
{
    const char *text = json_string_value(weft_json_at(document, dotted_path));
    return text ? text : "-";
}

void weft_columns_add_value(WeftColumns *table, json_t *value, WeftShow show)
{
    if (json_is_string(value))
        weft_columns_add(table, "%s", json_string_value(value));
    else
        weft_columns_add(table, "%s", weft_show_number(value, show).text);
}

bool weft_field_is_known(const WeftField *field, json_t *objects)
{
    for (size_t i = 0; i < json_array_size(objects); i++) {
        json_t *value = weft_json_at(json_array_get(objects, i), field->path);
        bool is_usual = (field->show == WEFT_SHOW_RARE && json_number_value(value) == 0) ||
                        (field->show == WEFT_SHOW_RATIO && json_number_value(value) == 1);
        if (!json_is_null(value) && !is_usual)
            return true;
    }
    return false;
}

GPtrArray *weft_known_fields(const WeftField *fields, json_t *objects)
{
    GPtrArray *known = g_ptr_array_new();
    for (const WeftField *field = fields; field->label; field++)
        if (weft_field_is_known(field, objects))
            g_ptr_array_add(known, (void *)field);
    return known;
}

void weft_columns_add_fields(WeftColumns *table, const WeftField *fields, json_t *objects)
{
    for (const WeftField *field = fields; field->label; field++) {
        if (!weft_field_is_known(field, objects))
            continue;
        weft_columns_start_row(table);
        weft_columns_add(table, "%s", field->label);
        for (size_t i = 0; i < json_array_size(objects); i++)
            weft_columns_add_value(table, weft_json_at(json_array_get(objects, i), field->path),
                                   field->show);
    }
}

json_t *weft_row_of_fields(json_t *document, const WeftField *fields)
{
    json_t *row = json_pack("{sO}", "fabric", weft_json_at(document, "scenario.fabric"));
    for (const WeftField *field = fields; field->label; field++)
        json_object_set(row, field->path, weft_json_at(document, field->path));
    return json_pack("[o]", row);
}

char *weft_describe_setup(json_t *document)
{
    const char *file = json_string_value(weft_json_at(document, "routing.tables"));
    const char *assumed =
        json_is_true(weft_json_at(document, "routing.assumed")) ? " (assumed)" : "";
    return g_strdup_printf(
        "%s: hosts %s, switches %s, routing %s%s%s, lanes %s",
        weft_text_at(document, "scenario.fabric"),
        weft_show_number(weft_json_at(document, "fabric.hosts"), WEFT_SHOW_PLAIN).text,
        weft_show_number(weft_json_at(document, "fabric.switches"), WEFT_SHOW_PLAIN).text,
        weft_text_at(document, "routing.algorithm"), file ? " from " : assumed, file ? file : "",
        weft_show_number(weft_json_at(document, "routing.lanes"), WEFT_SHOW_PLAIN).text);
}

void weft_write_failures(GString *out, json_t *document)
{
    static const size_t most_rows = 10;
    json_t *failures = json_object_get(document, "failures");
    size_t count = json_array_size(failures);
    if (count == 0)
        return;
    g_autoptr(WeftColumns) table = weft_columns_new(3);
    for (size_t i = 0; i < MIN(count, most_rows); i++) {
        json_t *failure = json_array_get(failures, i), *time = json_object_get(failure, "time_ns");
        const char *far = json_string_value(json_array_get(json_object_get(failure, "ports"), 1));
        weft_columns_start_row(table);
        weft_columns_add(table, "failed %s", weft_text_at(failure, "kind"));
        weft_columns_add(table, "%s%s%s", weft_text_at(failure, "name"), far ? " - " : "",
                         far ? far : "");
        weft_columns_add(table, "at %s",
                         json_number_value(time) > 0 ? weft_show_number(time, WEFT_SHOW_NS).text
                                                     : "the start");
    }
    g_string_append_c(out, '\n');
    weft_columns_write(table, out);
    if (count > most_rows)
        weft_write_line(out, "and %zu more, which --json lists", count - most_rows);
}
