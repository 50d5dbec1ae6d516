/* The options of a check that runs unattended: --counters, --findings and --strict. */
#pragma once

#include "cli/arguments.h"

/* Refuses, before any work is done, a file of findings that could not or should not be written.
 * `counters` may be NULL. */
bool check_findings_files(const Arguments *arguments, const char *const *counters, GError **error);

bool write_findings(const Arguments *arguments, json_t *document, GError **error);

/* Under --strict, any finding but a note is a WEFT_ERROR_FAULT. */
bool check_strictly(const Arguments *arguments, json_t *document, GError **error);
