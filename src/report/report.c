#include "report/report.h"

#include "report/csv.h"
#include "report/html/page.h"
#include "report/json.h"
#include "report/prometheus.h"

#include <string.h>

static void write_text(GString *out, const WeftReport *report, json_t *document)
{
    report->write_text(out, document);
}

static void write_csv(GString *out, const WeftReport *report, json_t *document)
{
    g_autoptr(json_t) rows = report->rows(document);
    if (json_array_size(rows) > 0 || !report->columns) {
        weft_write_csv(out, rows);
        return;
    }
    for (const char *const *column = report->columns; *column; column++)
        g_string_append_printf(out, "%s%c", *column, column[1] ? ',' : '\n');
}

static void write_json(GString *out, const WeftReport *report G_GNUC_UNUSED, json_t *document)
{
    weft_write_json(out, document);
}

static void write_page(GString *out, const WeftReport *report G_GNUC_UNUSED, json_t *document)
{
    g_autoptr(json_t) documents = json_pack("[O]", document);
    weft_write_page(out, documents);
}

static void write_metrics(GString *out, const WeftReport *report G_GNUC_UNUSED, json_t *document)
{
    weft_write_prometheus(out, document);
}

static const WeftReportFormat formats[] = {
    { .extension = ".json", .write = write_json },
    { .extension = ".csv", .write = write_csv },
    { .extension = ".txt", .write = write_text },
    { .extension = ".html", .write = write_page, .is_page = true },
    { .extension = ".prom", .write = write_metrics, .is_of_findings = true },
};

static const char *extension_at(size_t index)
{
    return index < G_N_ELEMENTS(formats) ? formats[index].extension : NULL;
}

const WeftReportFormat *weft_report_format_for(const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *extension = strrchr(name, '.');
    size_t index;
    if (weft_find_name(extension_at, "file extension", extension ? extension : "", &index, error))
        return &formats[index];
    g_prefix_error(error, "%s: ", path);
    return NULL;
}
