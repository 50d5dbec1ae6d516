/* The path of `weft route`, link by link. */
#include "report/failures.h"
#include "report/fields.h"
#include "report/report.h"
#include "results/summary.h"

static const WeftField link_fields[] = {
    { "from", "from", WEFT_SHOW_PLAIN },       { "to", "to", WEFT_SHOW_PLAIN },
    { "rate", "rate_gbps", WEFT_SHOW_GBPS },   { "lane", "lane", WEFT_SHOW_PLAIN },
    { "choices", "choices", WEFT_SHOW_RATIO }, { 0 },
};

static void write_text(GString *out, json_t *document)
{
    g_autofree char *setup = weft_describe_setup(document);
    weft_write_line(out, "%s", setup);
    json_t *path = json_object_get(document, "path");
    g_autoptr(GPtrArray) fields = weft_known_fields(link_fields, path);
    g_autoptr(WeftColumns) table = weft_columns_new(2);
    weft_columns_start_row(table);
    for (guint i = 0; i < fields->len; i++)
        weft_columns_add(table, "%s", ((const WeftField *)fields->pdata[i])->label);
    for (size_t link = 0; link < json_array_size(path); link++) {
        weft_columns_start_row(table);
        for (guint i = 0; i < fields->len; i++) {
            const WeftField *field = fields->pdata[i];
            weft_columns_add_value(table, weft_json_at(json_array_get(path, link), field->path),
                                   field->show == WEFT_SHOW_RATIO ? WEFT_SHOW_PLAIN : field->show);
        }
    }
    if (json_array_size(path) > 0) {
        g_string_append_c(out, '\n');
        weft_columns_write(table, out);
    }
    weft_write_failures(out, document);
}

static json_t *rows(json_t *document)
{
    return json_incref(json_object_get(document, "path"));
}

const WeftReport weft_route_report = { .write_text = write_text, .rows = rows };
