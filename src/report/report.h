/* Result documents as text, CSV, JSON or HTML. A report reads nothing but the document. */
#pragma once

#include "config/settings.h"

/* How one command's document is shown. */
typedef struct {
    void (*write_text)(GString *out, json_t *document);
    json_t *(*rows)(json_t *document); /* a new list of flat objects, for the CSV */
    const char *const *columns; /* if there may be no rows: the CSV's heading, up to a NULL */
    /* Optional. The answer and its caveats, which open both the text and the page: lines of whole
     * sentences, then a blank line. It must also take a stored result that lacks newer fields. */
    void (*write_headline)(GString *out, json_t *document);
} WeftReport;

extern const WeftReport weft_run_report, weft_sweep_report, weft_compare_report,
    weft_calibrate_report, weft_topo_report, weft_size_report, weft_check_report, weft_diff_report,
    weft_route_report, weft_keys_report;

typedef struct {
    const char *extension; /* ".csv" */
    void (*write)(GString *out, const WeftReport *report, json_t *document);
    bool is_page;        /* then it takes only a document that has a weft_page_kind() */
    bool is_of_findings; /* then it takes only a check */
} WeftReportFormat;

/* The format that a file's extension asks for, in any letter case. */
const WeftReportFormat *weft_report_format_for(const char *path, GError **error);
