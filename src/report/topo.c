/* The report of `weft topo`. */
#include "report/report.h"
#include "report/sections.h"

const WeftField weft_structure_fields[] = {
    { "hosts", "hosts", WEFT_SHOW_PLAIN },
    { "nodes", "nodes", WEFT_SHOW_PLAIN },
    { "rails", "rails", WEFT_SHOW_PLAIN },
    { "aggregation nodes", "aggregation_nodes", WEFT_SHOW_RARE },
    { "routers", "routers", WEFT_SHOW_RARE },
    { "switches", "switches", WEFT_SHOW_PLAIN },
    { "planes", "planes", WEFT_SHOW_SEVERAL },
    { "host links", "host_links", WEFT_SHOW_PLAIN },
    { "switch links", "switch_links", WEFT_SHOW_PLAIN },
    { "loopback links", "loopback_links", WEFT_SHOW_RARE },
    { "most cabled ports on a switch", "max_switch_degree", WEFT_SHOW_PLAIN },
    { "switch diameter", "switch_diameter", WEFT_SHOW_PLAIN },
    { "host diameter", "host_diameter", WEFT_SHOW_PLAIN },
    { "bisection links", "bisection_links", WEFT_SHOW_PLAIN },
    { "bisection is exact", "bisection_exact", WEFT_SHOW_PLAIN },
    { 0 },
};

static void write_finding(GString *out, json_t *document)
{
    double links =
        weft_number_at(document, "host_links") + weft_number_at(document, "switch_links");
    weft_write_line(out, "The fabric joins %s with %s and %s.",
                    weft_show_count(weft_number_at(document, "hosts"), "host").text,
                    weft_show_count(weft_number_at(document, "switches"), "switch").text,
                    weft_show_count(links, "link").text);
    g_string_append_c(out, '\n');
}

static void write_text(GString *out, json_t *document)
{
    write_finding(out, document);
    weft_write_line(out, "%s", weft_text_at(document, "scenario.fabric"));
    g_autoptr(WeftColumns) table = weft_columns_of(weft_structure_fields, document);
    json_t *rates = json_object_get(document, "link_rates");
    for (size_t i = 0; i < json_array_size(rates); i++) {
        json_t *rate = json_array_get(rates, i);
        if (json_array_size(rates) == 1 && g_str_equal(weft_text_at(rate, "rate"), "unstated"))
            break;
        weft_columns_start_row(table);
        weft_columns_add(table, "cables, rate %s", weft_text_at(rate, "rate"));
        weft_columns_add_value(table, json_object_get(rate, "cables"), WEFT_SHOW_PLAIN);
    }
    weft_columns_write_apart(table, out);
    weft_write_failures(out, document);
}

static json_t *rows(json_t *document)
{
    return weft_row_of_fields(document, weft_structure_fields);
}

const WeftReport weft_topo_report = {
    .write_text = write_text,
    .rows = rows,
    .write_headline = write_finding,
};
