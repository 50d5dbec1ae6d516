/* Sentences without which a headline would mislead. Each function appends its lines, or nothing. */
#pragma once

#include "report/fields.h"

/* Of a run, a study or a check: that its routes are assumed, or may lack their lanes. */
void weft_write_route_caveats(GString *out, json_t *document);
/* Of a run or a study: that paths were hashed with only one seed. */
void weft_write_luck(GString *out, json_t *document);
/* That some of these runs or designs were simulated as flows. */
void weft_write_fidelity(GString *out, json_t *runs);
/* Of a run or a check: that faults cut off hosts. */
void weft_write_lost_hosts(GString *out, json_t *result);
