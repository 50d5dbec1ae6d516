#include "report/findings.h"

#include "fabric/names.h"
#include "report/sections.h"

enum {
    FINDINGS_OF_A_KIND = 8,
    LINES_OF_A_LIST = 4, /* cables or effects under one finding */
};

bool weft_is_actionable(json_t *warning)
{
    return json_is_string(json_object_get(warning, "action"));
}

static size_t count_with(json_t *findings, const char *key, const char *value)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        count += g_str_equal(weft_text_at(json_array_get(findings, i), key), value);
    return count;
}

/* Faults of the routes come first. Without an anatomy, the report's first sentence tells them. */
static json_t *list_findings(json_t *document)
{
    json_t *findings = json_array(), *faults = json_object_get(document, "faults");
    bool is_inspected = json_is_object(json_object_get(document, "anatomy"));
    for (size_t i = 0; is_inspected && i < json_array_size(faults); i++)
        if (weft_is_actionable(json_array_get(faults, i)))
            json_array_append(findings, json_array_get(faults, i));
    json_array_extend(findings, json_object_get(document, "warnings"));
    return findings;
}

/* False if there is none. */
static bool write_worst(GString *out, json_t *findings)
{
    size_t errors = count_with(findings, "severity", "error");
    size_t warnings = count_with(findings, "severity", "warning");
    if (errors + warnings == 0)
        return false;
    if (errors > 0)
        g_string_append_printf(out, "%zu error%s%s", errors, errors == 1 ? "" : "s",
                               warnings ? " and " : "");
    if (warnings > 0)
        g_string_append_printf(out, "%zu warning%s", warnings, warnings == 1 ? "" : "s");
    const char *worst = weft_text_at(findings, "0.message");
    weft_write_line(out, "%s %s%s", errors + warnings > 1 ? ". The worst:" : ":", worst,
                    g_str_has_suffix(worst, ".") ? "" : ".");
    return true;
}

void weft_write_diagnosis(GString *out, json_t *document)
{
    g_autoptr(json_t) findings = list_findings(document);
    bool is_inspected = json_is_string(weft_json_at(document, "anatomy.description"));
    bool is_faulty = (is_inspected || weft_is_actionable(json_array_get(findings, 0))) &&
                     write_worst(out, findings);
    if (!is_inspected)
        return;
    weft_write_line(out, "%s", weft_text_at(document, "anatomy.description"));
    if (!is_faulty && json_array_size(json_object_get(document, "faults")) == 0)
        weft_write_line(out, "No fault was found in the cabling.");
}

static void append_end(GString *line, json_t *cable, const char *device_key, const char *port_key)
{
    g_autofree char *name = weft_shorten_name(weft_text_at(cable, device_key));
    json_t *port = json_object_get(cable, port_key);
    g_string_append(line, name);
    if (json_is_integer(port))
        g_string_append_printf(line, "[%lld]", json_integer_value(port));
}

static void write_cable(GString *out, json_t *cable)
{
    g_autoptr(GString) line = g_string_new(NULL);
    append_end(line, cable, "from", "from_port");
    if (json_is_string(json_object_get(cable, "to")))
        append_end(g_string_append(line, " to "), cable, "to", "to_port");
    if (json_is_string(json_object_get(cable, "note")))
        g_string_append_printf(line, ": %s", weft_text_at(cable, "note"));
    weft_write_line(out, "    %s", line->str);
}

static void write_effect(GString *out, json_t *effect)
{
    weft_write_line(out, "    %s", weft_text_at(effect, "message"));
}

static void write_some(GString *out, json_t *items, const char *what,
                       void (*write)(GString *, json_t *))
{
    size_t count = json_array_size(items);
    if (count > LINES_OF_A_LIST)
        weft_write_line(out, "  %s, %d of %zu:", what, LINES_OF_A_LIST, count);
    else if (count > 0 && write == write_effect)
        weft_write_line(out, "  %s:", what);
    for (size_t i = 0; i < MIN(count, LINES_OF_A_LIST); i++)
        write(out, json_array_get(items, i));
}

static void write_one(GString *out, json_t *finding)
{
    weft_write_line(out, "%s, %s: %s", weft_text_at(finding, "severity"),
                    weft_text_at(finding, "code"), weft_text_at(finding, "message"));
    weft_write_line(out, "  %s", weft_text_at(finding, "action"));
    write_some(out, json_object_get(finding, "cables"), "Where", write_cable);
    write_some(out, json_object_get(finding, "effects"), "What follows from it", write_effect);
}

void weft_write_findings(GString *out, json_t *document)
{
    g_autoptr(json_t) findings = list_findings(document), counts = json_object();
    json_t *count;
    size_t start = out->len;
    const char *code;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        if (!weft_is_actionable(finding))
            continue;
        code = weft_text_at(finding, "code");
        json_int_t seen = json_integer_value(json_object_get(counts, code)) + 1;
        json_object_set_new(counts, code, json_integer(seen));
        if (seen <= FINDINGS_OF_A_KIND)
            write_one(out, finding);
    }
    json_object_foreach (counts, code, count)
        if (json_integer_value(count) > FINDINGS_OF_A_KIND)
            weft_write_line(
                out,
                "Those are the worst %d of %lld findings of %s. --json and the page have them all.",
                FINDINGS_OF_A_KIND, json_integer_value(count), code);
    if (out->len > start)
        g_string_append_c(out, '\n');
    json_t *unjudged = weft_json_at(document, "anatomy.unjudged");
    if (json_array_size(unjudged) == 0)
        return;
    weft_write_line(out, "Not judged:");
    for (size_t i = 0; i < json_array_size(unjudged); i++)
        weft_write_line(out, "  %s", json_string_value(json_array_get(unjudged, i)));
    g_string_append_c(out, '\n');
}
