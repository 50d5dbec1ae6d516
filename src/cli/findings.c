#include "cli/findings.h"

#include "cli/output.h"
#include "report/finding_rows.h"

bool check_findings_files(const Arguments *arguments, const char *const *counters, GError **error)
{
    for (; counters && *counters; counters++)
        if (!check_input_survives(arguments, *counters, error))
            return false;
    const char *path = weft_option_text(arguments->words.options, "findings");
    if (!path)
        return true;
    const WeftReportFormat *format = weft_report_format_for(path, NULL);
    if (!format || !(format->is_of_findings || g_str_equal(format->extension, ".csv")))
        return weft_refuse(error, "--findings %s: the name must end in .csv or .prom", path);
    return check_second_output(arguments, "findings", error);
}

bool write_findings(const Arguments *arguments, json_t *document, GError **error)
{
    const char *path = weft_option_text(arguments->words.options, "findings");
    if (!path)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    weft_report_format_for(path, NULL)->write(text, &weft_findings_report, document);
    return write_output(path, text, error);
}

bool check_strictly(const Arguments *arguments, json_t *document, GError **error)
{
    json_t *findings = json_object_get(document, "warnings");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *severity = json_object_get(json_array_get(findings, i), "severity");
        count += g_strcmp0(json_string_value(severity), "note") != 0;
    }
    if (count == 0 || !has_option(arguments, "strict"))
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAULT, "--strict: the check has %zu %s", count,
                count == 1 ? "error or warning" : "errors or warnings");
    return false;
}
