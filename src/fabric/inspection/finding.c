#include "fabric/inspection/finding.h"

#include "base/findings.h"
#include "fabric/names.h"

static const char *const SEVERITIES[] = { "note", "warning", "error" };

/* Plain warnings that tell how the fabric was read or checked, and not of a fault in it. */
static const char *const NOTES[] = {
    "planes",           "no-cable-counts", "names-unused",     "unread-columns",  "unknown-length",
    "name-passed-over", "edges-both-ways", "other-topologies", "whole-directors", NULL
};

static void complete(json_t *finding, WeftSeverity severity, double cost_links)
{
    json_object_update_missing_new(finding,
                                   json_pack("{s:[], s:s, s:f, s:n, s:[], s:[], s:[]}", "ports",
                                             "severity", SEVERITIES[severity], "cost_links",
                                             cost_links, "action", "devices", "cables", "effects"));
}

json_t *weft_report_finding(json_t *findings, const char *code, WeftSeverity severity,
                            double cost_links, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *message = json_vsprintf(format, arguments);
    va_end(arguments);
    json_t *finding = json_pack("{s:s, s:o}", "code", code, "message", message);
    complete(finding, severity, cost_links);
    json_array_append_new(findings, finding);
    return finding;
}

void weft_finding_advise(json_t *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_object_set_new(finding, "action", json_vsprintf(format, arguments));
    va_end(arguments);
}

void weft_finding_add_name(json_t *finding, const char *name)
{
    json_array_append_new(json_object_get(finding, "devices"), json_string(name));
}

void weft_finding_add_device(json_t *finding, const WeftFabric *fabric, uint32_t device)
{
    g_autofree char *name = weft_device_name(fabric, device);
    weft_finding_add_name(finding, name);
}

static json_t *list_port(json_t *finding, WeftNamedEnd end)
{
    if (!end.device || !end.port_number)
        return json_null();
    json_array_append_new(json_object_get(finding, "ports"),
                          json_sprintf("%s[%u]", end.device, end.port_number));
    return json_integer(end.port_number);
}

json_t *weft_finding_add_row(json_t *finding, WeftNamedEnd from, WeftNamedEnd to, const char *note)
{
    json_t *from_port = list_port(finding, from), *to_port = list_port(finding, to);
    json_t *row = json_pack("{s:s?, s:o, s:s?, s:o, s:s?}", "from", from.device, "from_port",
                            from_port, "to", to.device, "to_port", to_port, "note", note);
    json_array_append_new(json_object_get(finding, "cables"), row);
    return row;
}

json_t *weft_finding_add_cable(json_t *finding, const WeftFabric *fabric, uint32_t port,
                               const char *note)
{
    uint32_t peer = fabric->ports[port].peer;
    g_autofree char *near = weft_device_name(fabric, fabric->ports[port].device);
    g_autofree char *far =
        peer == WEFT_NONE ? NULL : weft_device_name(fabric, fabric->ports[peer].device);
    return weft_finding_add_row(finding, (WeftNamedEnd){ near, weft_port_number(fabric, port) },
                                (WeftNamedEnd){ far, far ? weft_port_number(fabric, peer) : 0 },
                                note);
}

json_t *weft_finding_effects(json_t *finding)
{
    return json_object_get(finding, "effects");
}

static int severity_of(json_t *finding)
{
    const char *name = json_string_value(json_object_get(finding, "severity"));
    int severity = WEFT_SEVERITY_ERROR;
    while (severity > WEFT_SEVERITY_NOTE && g_strcmp0(name, SEVERITIES[severity]) != 0)
        severity--;
    return severity;
}

static int worst_first(const void *first, const void *second)
{
    json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;
    if (severity_of(a) != severity_of(b))
        return severity_of(b) - severity_of(a);
    double cost_a = json_number_value(json_object_get(a, "cost_links"));
    double cost_b = json_number_value(json_object_get(b, "cost_links"));
    return (cost_a < cost_b) - (cost_a > cost_b);
}

void weft_rank_findings(json_t *findings)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_copy(json_array_get(findings, i));
        bool is_note = g_strv_contains(NOTES, weft_finding_code(finding));
        complete(finding, is_note ? WEFT_SEVERITY_NOTE : WEFT_SEVERITY_WARNING, 0);
        g_ptr_array_add(ranked, finding);
    }
    g_ptr_array_sort(ranked, worst_first);
    json_array_clear(findings);
    for (guint i = 0; i < ranked->len; i++)
        json_array_append_new(findings, ranked->pdata[i]);
}
