/* The findings of a check as people read them. */
#pragma once

#include "report/fields.h"

/* What the machine is, how much is wrong with it, and the worst of that. */
void weft_write_diagnosis(GString *out, json_t *document);

/* Those that say what to do, worst first, then what could not be judged. */
void weft_write_findings(GString *out, json_t *document);

/* Whether a warning is of the kind that it writes. */
bool weft_is_actionable(json_t *warning);
