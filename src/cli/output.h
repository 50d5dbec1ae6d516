/* Where results, warnings and errors go. */
#pragma once

#include "cli/arguments.h"
#include "report/report.h"

/* Refuses, before any work is done, outputs that could not be written. */
bool check_outputs(const Arguments *arguments, bool has_own_format, GError **error);
/* The same for the file that an option names beside -o. */
bool check_second_output(const Arguments *arguments, const char *option, GError **error);
/* Refuses outputs that would replace the file at `input`. */
bool check_input_survives(const Arguments *arguments, const char *input, GError **error);

bool wants_page(const Arguments *arguments);

/* Replaces a file atomically; without a path, writes to standard output. */
bool write_output(const char *path, const GString *text, GError **error);

/* With a path, takes the document's `links` out and writes them there. */
bool move_links_to_file(json_t *document, const char *path, GError **error);

/* Writes a document as the options ask, and prints its warnings. If it records a fault, the
 * result is then a WEFT_ERROR_FAULT. */
bool deliver(const Arguments *arguments, const WeftReport *report, json_t *document,
             GError **error);

/* Unless --quiet was given. */
void print_warnings(const Arguments *arguments, json_t *document);

/* One line on standard error. */
void print_diagnostic(const char *prefix, const char *message);
void print_warning(const char *message);
