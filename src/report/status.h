/* What went wrong in a result, read from its document. */
#pragma once

#include "results/json_path.h"

#include <stdbool.h>

/* The first deadlock in the document of a run, a sweep or a comparison, or NULL. Borrowed. */
json_t *weft_document_deadlock(json_t *document);
/* The same for ranks that were left waiting. */
json_t *weft_document_stuck(json_t *document);
/* Either of those, lost messages, or else the first of its `faults`. This alone decides that a
 * result has the exit status 1. */
json_t *weft_document_fault(json_t *document);

/* Of a run, one of its classes, or a row of a summary. */
bool weft_is_inconclusive(json_t *run);
bool weft_is_of_flows(json_t *run);
