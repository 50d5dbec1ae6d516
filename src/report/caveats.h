/* Sentences without which a headline would mislead. Each function appends its lines, or nothing. */
#pragma once

#include "report/fields.h"

/* Of a run, a study or a check: that its routes are assumed, or may lack their lanes. */
void weft_write_route_caveats(GString *out, json_t *document);
