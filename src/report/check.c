/* The report of `weft check`. */
#include "experiment/summary.h"
#include "report/failures.h"
#include "report/report.h"

static const WeftField findings[] = {
    { "free of deadlock", "deadlock_free", WEFT_SHOW_PLAIN },
    { "unreachable pairs", "unreachable_pairs", WEFT_SHOW_PLAIN },
    { "links on the longest path", "longest_path_links", WEFT_SHOW_PLAIN },
    { "paths on the busiest link", "max_paths_per_link", WEFT_SHOW_PLAIN },
    { 0 },
};

static void write_cycle(GString *out, json_t *cycle)
{
    g_autoptr(WeftColumns) table = weft_columns_new(2);
    weft_columns_start_row(table);
    weft_columns_add(table, "cycle, from");
    weft_columns_add(table, "to");
    weft_columns_add(table, "lane");
    for (size_t i = 0; i < json_array_size(cycle); i++) {
        weft_columns_start_row(table);
        weft_columns_add_value(table, weft_json_at(json_array_get(cycle, i), "from"),
                               WEFT_SHOW_PLAIN);
        weft_columns_add_value(table, weft_json_at(json_array_get(cycle, i), "to"),
                               WEFT_SHOW_PLAIN);
        weft_columns_add_value(table, weft_json_at(json_array_get(cycle, i), "lane"),
                               WEFT_SHOW_PLAIN);
    }
    g_string_append_c(out, '\n');
    weft_columns_write(table, out);
}

static void write_text(GString *out, json_t *document)
{
    g_autofree char *setup = weft_describe_setup(document);
    weft_write_line(out, "%s", setup);
    g_string_append_c(out, '\n');
    g_autoptr(json_t) documents = json_pack("[O]", document);
    g_autoptr(WeftColumns) table = weft_columns_new(1);
    weft_columns_add_fields(table, findings, documents);
    weft_columns_write(table, out);
    weft_write_failures(out, document);
    if (json_array_size(json_object_get(document, "cycle")) > 0)
        write_cycle(out, json_object_get(document, "cycle"));
}

static json_t *rows(json_t *document)
{
    return weft_row_of_fields(document, findings);
}

const WeftReport weft_check_report = { .write_text = write_text, .rows = rows };
