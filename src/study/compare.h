/* Fabrics side by side, in structure and under the same traffic. */
#pragma once

#include "run/run.h"

/* `subjects` is a list of WeftSubject. */
json_t *weft_compare(const GPtrArray *subjects, const WeftRunOptions *options, GError **error);
