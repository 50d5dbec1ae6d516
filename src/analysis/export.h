/* A subject's fabric in a format for people or other tools. */
#pragma once

#include "scenario/subject.h"

const char *weft_export_format_at(size_t index);

/* Appends the fabric to `out`, with link.rate and link.delay applied if they are set. */
bool weft_export(GString *out, const WeftSubject *subject, const char *format, GError **error);

/* What that leaves out against expectation, or NULL. The caller frees it. */
char *weft_export_warning(const WeftSubject *subject, const char *format);
