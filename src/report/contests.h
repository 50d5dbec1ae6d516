/* The answer of a study with rivals, which are models, fabrics or algorithms: which is best, by how
 * much, and why. */
#pragma once

#include "report/contenders.h"

/* These rank the rivals wherever all else is equal; or write nothing, and return false. `all` is
 * the study's list of contenders. */
bool weft_rank_by_saturation(GString *out, json_t *study, const GArray *all);
bool weft_rank_by_time(GString *out, json_t *study, const GArray *all);
