/* Runs many curves side by side. The common part of sweeps and comparisons. */
#pragma once

#include "study/curve.h"

/* Checks every WeftCurve, then simulates them all. The document has `schema`, `scenario` (of the
 * first subject), `curves`, `summary`, `warnings`, and `runs`: one for each point, or each seed of
 * it. */
json_t *weft_study(GPtrArray *curves, bool lists_seeds, const WeftRunOptions *options,
                   GError **error);

/* Its three steps. Checking also numbers the curves. */
bool weft_study_check(GPtrArray *curves, const WeftRunOptions *options, GError **error);
/* Returns each point under its key. With a title, the options' notebook is opened under it. */
GHashTable *weft_study_run(GPtrArray *curves, const char *title, const WeftRunOptions *options,
                           GError **error);
void weft_study_describe(const GPtrArray *curves, bool lists_seeds, json_t *document);
