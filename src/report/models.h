/* The answer of a sweep over models: which is best, by how much, and why. */
#pragma once

#include "report/fields.h"

bool weft_compares_models(json_t *document);

/* These rank the models wherever all else is equal; or write nothing, and return false. */
bool weft_rank_models_by_saturation(GString *out, json_t *document);
bool weft_rank_models_by_time(GString *out, json_t *document);
