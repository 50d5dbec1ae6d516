#include "base/findings.h"

void weft_add_finding(json_t *findings, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *message = json_vsprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(findings,
                          json_pack("{s:s, s:o, s:[]}", "code", code, "message", message, "ports"));
}

void weft_add_finding_at(json_t *findings, const char *code, json_t *ports, const char *message)
{
    json_array_append_new(
        findings, json_pack("{s:s, s:s, s:o}", "code", code, "message", message, "ports", ports));
}

json_t *weft_finding_located(json_t *finding, const char *place)
{
    json_t *copy = json_copy(finding);
    const char *message = json_string_value(json_object_get(finding, "message"));
    json_object_set_new(copy, "message", json_sprintf("%s: %s", place, message));
    return copy;
}

const char *weft_finding_code(json_t *finding)
{
    return json_string_value(json_object_get(finding, "code"));
}

json_t *weft_finding_with_code(json_t *findings, const char *code)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (g_strcmp0(weft_finding_code(json_array_get(findings, i)), code) == 0)
            return json_array_get(findings, i);
    return NULL;
}
