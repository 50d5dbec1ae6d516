/* Reading result documents. */
#pragma once

#include "config/settings.h"

#define WEFT_MESSAGES_LOST "messages-lost"

/* The value at a path such as "latency_ns.mean", or JSON's null if there is none. Borrowed. */
json_t *weft_json_at(json_t *document, const char *dotted_path);

/* The main measures of a run's document, as one flat object. */
json_t *weft_run_summary(json_t *run);

/* The first deadlock in the document of a run, a sweep or a comparison, or NULL. Borrowed. */
json_t *weft_document_deadlock(json_t *document);
/* The same for ranks that were left waiting. */
json_t *weft_document_stuck(json_t *document);

/* Likewise the warning that a finite workload lost messages. */
json_t *weft_document_loss(json_t *document);
/* Either of those, or else the first of its `faults`: what makes the exit status 1. */
json_t *weft_document_fault(json_t *document);

/* A copy of a warning or a deadlock whose message says where it arose. */
json_t *weft_finding_located(json_t *finding, const char *place);

/* Of a run, one of its classes, or a row of a summary. */
bool weft_is_inconclusive(json_t *run);
