#include "report/finding_rows.h"

static const char *const columns[] = { "finding", "follows_from", "code", "severity", "cost_links",
                                       "from",    "from_port",    "to",   "to_port",  "note",
                                       "message", "action",       NULL };

static void gather(json_t *all, json_t *findings, const char *usual_severity, json_t *cause)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        if (json_object_get(finding, "follows_from"))
            continue; /* it is among the effects of its cause too */
        const char *severity = json_string_value(json_object_get(finding, "severity"));
        g_autoptr(json_t) index = json_integer((json_int_t)json_array_size(all));
        json_array_append_new(all, json_pack("{s:O, s:s, s:O?}", "finding", finding, "severity",
                                             severity ? severity : usual_severity, "cause", cause));
        gather(all, json_object_get(finding, "effects"), "warning", index);
    }
}

json_t *weft_all_findings(json_t *document)
{
    json_t *all = json_array();
    gather(all, json_object_get(document, "faults"), "error", NULL);
    gather(all, json_object_get(document, "lost_routes"), "error", NULL);
    gather(all, json_object_get(document, "warnings"), "warning", NULL);
    return all;
}

static void add_unless_listed(json_t *places, GHashTable *listed, json_t *name)
{
    if (json_is_string(name) && g_hash_table_add(listed, (char *)json_string_value(name)))
        json_array_append_new(places, json_pack("{s:O}", "from", name));
}

json_t *weft_finding_places(json_t *finding)
{
    json_t *places = json_array(), *devices = json_object_get(finding, "devices");
    json_array_extend(places, json_object_get(finding, "cables"));
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < 2 * json_array_size(places); i++) {
        json_t *end = json_object_get(json_array_get(places, i / 2), i % 2 ? "to" : "from");
        if (json_is_string(end))
            g_hash_table_add(listed, (char *)json_string_value(end));
    }
    /* A plain warning has no rows, and names its ports whole. */
    json_t *ports = json_array_size(places) ? NULL : json_object_get(finding, "ports");
    for (size_t i = 0; i < json_array_size(ports); i++)
        add_unless_listed(places, listed, json_array_get(ports, i));
    for (size_t i = 0; i < json_array_size(devices); i++)
        add_unless_listed(places, listed, json_array_get(devices, i));
    add_unless_listed(places, listed, json_object_get(finding, "switch"));
    return places;
}

/* Findings are numbered from 1. `place` may be NULL. */
static json_t *make_row(json_t *item, size_t index, json_t *place)
{
    json_t *cause = json_object_get(item, "cause");
    g_autoptr(json_t) cells = json_copy(json_object_get(item, "finding"));
    json_object_update(cells, place);
    json_object_set(cells, "severity", json_object_get(item, "severity"));
    json_object_set_new(cells, "finding", json_integer((json_int_t)index + 1));
    if (json_is_integer(cause))
        json_object_set_new(cells, "follows_from", json_integer(json_integer_value(cause) + 1));
    json_t *row = json_object();
    for (const char *const *column = columns; *column; column++) {
        json_t *cell = json_object_get(cells, *column);
        json_object_set(row, *column, cell ? cell : json_null());
    }
    return row;
}

static json_t *list_rows(json_t *document)
{
    g_autoptr(json_t) all = weft_all_findings(document);
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *item = json_array_get(all, i);
        g_autoptr(json_t) places = weft_finding_places(json_object_get(item, "finding"));
        for (size_t j = 0; j < MAX(1, json_array_size(places)); j++)
            json_array_append_new(rows, make_row(item, i, json_array_get(places, j)));
    }
    return rows;
}

const WeftReport weft_findings_report = { .rows = list_rows, .columns = columns };
