/* What a real fabric's counters add to its check. */
#pragma once

#include "scenario/description.h"

/* Adds `counters` to a document, and to its `warnings`. `paths` ends with NULL, or is NULL. */
bool weft_add_counter_findings(json_t *document, const WeftTestbed *testbed,
                               const char *const *paths, GError **error);
