/* Faults and what they cost, as people read them. */
#pragma once

#include "report/fields.h"

/* Appends whatever the document has of failed parts, their cost, and a ranking of failures. */
void weft_write_failures(GString *out, json_t *document);
