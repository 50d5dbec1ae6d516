/* The report of `weft diff`. */
#include "fabric/diff/differences.h"
#include "report/fields.h"
#include "report/report.h"

#include <string.h>

static const WeftField match_fields[] = {
    { "cables planned", "cables.planned", WEFT_SHOW_PLAIN },
    { "found in place", "cables.in_place", WEFT_SHOW_PLAIN },
    { "not compared: to hosts", "cables.not_compared.to_hosts", WEFT_SHOW_RARE },
    { "not compared: between switches", "cables.not_compared.between_switches", WEFT_SHOW_RARE },
    { "not compared: inside directors", "cables.not_compared.inside_directors", WEFT_SHOW_RARE },
    { "devices matched by GUID", "matched.by_guid", WEFT_SHOW_PLAIN },
    { "by name", "matched.by_name", WEFT_SHOW_PLAIN },
    { "by structure", "matched.by_structure", WEFT_SHOW_PLAIN },
    { "of those, ambiguous", "matched.ambiguous", WEFT_SHOW_RARE },
    { "port numbers compared", "ports_compared", WEFT_SHOW_PLAIN },
    { "parallel cables counted", "cable_counts_compared", WEFT_SHOW_PLAIN },
    { 0 },
};

static const char *nameless_extra(json_t *difference)
{
    bool is_extra = g_str_equal(weft_text_at(difference, "code"), "extra-device");
    return is_extra ? json_string_value(json_object_get(difference, "shared_description")) : NULL;
}

/* The extra hosts that have no names: for each description, their switches' ports. */
static json_t *gather_nameless(json_t *differences)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(differences); i++) {
        json_t *difference = json_array_get(differences, i);
        const char *description = nameless_extra(difference);
        if (description && !json_object_get(groups, description))
            json_object_set_new(groups, description, json_array());
        if (description)
            json_array_append(json_object_get(groups, description),
                              json_array_get(json_object_get(difference, "found"), 1));
    }
    return groups;
}

static void write_nameless(GString *out, const char *description, json_t *ports)
{
    g_autoptr(json_t) counts = json_object();
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const char *port = json_string_value(json_array_get(ports, i)),
                   *bracket = strrchr(port, '[');
        g_autofree char *name = g_strndup(port, bracket ? (size_t)(bracket - port) : strlen(port));
        json_object_set_new(counts, name,
                            json_integer(json_integer_value(json_object_get(counts, name)) + 1));
    }
    weft_write_line(
        out,
        "%-15s  %zu hosts that are all called '%s' are not in the plan; --csv lists their ports",
        "extra-device", json_array_size(ports), description);
    const char *name;
    json_t *count;
    json_object_foreach (counts, name, count)
        weft_write_line(out, "%-15s    %d on %s", "", (int)json_integer_value(count), name);
}

/* Many nameless hosts come last and together, so that they do not bury the rest. */
static void write_differences(GString *out, json_t *differences)
{
    const size_t fewest_together = 5;
    g_autoptr(json_t) nameless = gather_nameless(differences);
    for (size_t i = 0; i < json_array_size(differences); i++) {
        json_t *difference = json_array_get(differences, i);
        const char *description = nameless_extra(difference);
        if (json_object_get(difference, "follows_from"))
            continue;
        if (!description ||
            json_array_size(json_object_get(nameless, description)) < fewest_together)
            weft_write_line(out, "%-15s  %s", weft_text_at(difference, "code"),
                            weft_text_at(difference, "message"));
    }
    const char *description;
    json_t *ports;
    json_object_foreach (nameless, description, ports)
        if (json_array_size(ports) >= fewest_together)
            write_nameless(out, description, ports);
}

static void write_finding(GString *out, json_t *document)
{
    json_t *differences = json_object_get(document, "differences");
    size_t count = weft_count_causes(differences), hosts = json_array_size(differences) - count;
    if (count == 0)
        weft_write_line(out, "There are no differences from the plan.");
    else if (count == 1 && hosts > 0)
        weft_write_line(
            out,
            "There is 1 difference from the plan: switch %s is missing, and with it %zu host%s.",
            weft_text_at(json_array_get(differences, 0), "device"), hosts, hosts == 1 ? "" : "s");
    else
        weft_write_line(out, "There %s %zu difference%s from the plan.", count == 1 ? "is" : "are",
                        count, count == 1 ? "" : "s");
    g_string_append_c(out, '\n');
}

static void write_text(GString *out, json_t *document)
{
    json_t *differences = json_object_get(document, "differences");
    size_t count = json_array_size(differences);
    write_finding(out, document);
    weft_write_line(out, "planned: %s", weft_text_at(document, "planned.fabric"));
    weft_write_line(out, "found:   %s", weft_text_at(document, "found.fabric"));
    g_autoptr(WeftColumns) table = weft_columns_of(match_fields, document);
    weft_columns_write_apart(table, out);
    if (count > 0)
        g_string_append_c(out, '\n');
    write_differences(out, differences);
}

/* "a[1] - b[2]; c[1] - d[2]" */
static json_t *join_cables(json_t *ends)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(ends); i++) {
        if (i > 0)
            g_string_append(text, i % 2 ? " - " : "; ");
        g_string_append(text, json_string_value(json_array_get(ends, i)));
    }
    return json_string(text->str);
}

static const char *const columns[] = {
    "code",         "device",     "planned", "found", "wrong_neighbour",
    "planned_rate", "found_rate", "message", NULL,
};

static json_t *row_of(json_t *difference)
{
    json_t *row = json_object();
    for (size_t i = 0; columns[i]; i++) {
        json_t *value = json_object_get(difference, columns[i]);
        if (json_is_array(value))
            json_object_set_new(row, columns[i], join_cables(value));
        else
            json_object_set(row, columns[i], value ? value : json_null());
    }
    return row;
}

static json_t *rows(json_t *document)
{
    json_t *differences = json_object_get(document, "differences"), *list = json_array();
    for (size_t i = 0; i < json_array_size(differences); i++)
        json_array_append_new(list, row_of(json_array_get(differences, i)));
    return list;
}

const WeftReport weft_diff_report = {
    .write_text = write_text,
    .rows = rows,
    .columns = columns,
    .write_headline = write_finding,
};
