/* What ranked failures do to the user's own traffic, found by running it as flows. */
#pragma once

#include "run/options.h"
#include "scenario/subject.h"

/* Adds `simulated` to `ranked_failures`, and to each part that it lists. */
bool weft_rehearse_failures(const WeftSubject *subject, json_t *ranked,
                            const WeftRunOptions *options, GError **error);
