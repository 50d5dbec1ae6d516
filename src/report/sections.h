/* The sections that the reports are made of. */
#pragma once

#include "report/fields.h"

/* Appends whatever the document has of failed parts, their cost, and a ranking of failures. */
void weft_write_failures(GString *out, json_t *document);

/* A sentence on the cable that is worst to lose, if failures were ranked. */
void weft_write_worst_cables(GString *out, json_t *check);

/* Of a check: a sentence on each answer about jobs and on whom its figures concern; their tables.
 */
void weft_write_job_answers(GString *out, json_t *check);
void weft_write_job_tables(GString *out, json_t *check);

void weft_write_jobs(GString *out, json_t *run);

/* A sentence on the job that others slow most, if jobs were also timed alone. */
void weft_write_worst_slowdown(GString *out, json_t *run);

void weft_write_slowdowns(GString *out, json_t *run);
/* The ports with most pauses, marks, trims and drops, then the others as one. A new list. */
json_t *weft_congested_ports(json_t *run);
/* Those ports; and the queues of run.queues, if that was set. */
void weft_write_queues(GString *out, json_t *run);

/* The first sentences on a run that has finished training a model; or nothing, and false. */
bool weft_write_training_finding(GString *out, json_t *run);
/* For the run, or each of its classes, that trains a model: where a step's time goes. */
void weft_write_training(GString *out, json_t *run);

/* What a sweep or a comparison shows at a glance: a few sentences and a blank line. */
void weft_write_study_finding(GString *out, json_t *document);
/* Slowdown by size, if a few curves have one run each. */
void weft_write_study_slowdowns(GString *out, json_t *document);
/* What sets a curve apart from the others, in few words. The caller frees it. */
char *weft_curve_name(json_t *curves, size_t index);
/* Latency against load, if a few curves have several loads. */
void weft_write_study_chart(GString *out, json_t *document);
