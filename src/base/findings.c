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
