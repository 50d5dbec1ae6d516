/* The jobs of a run, as people read them. */
#pragma once

#include "report/fields.h"

void weft_write_jobs(GString *out, json_t *run);

/* A sentence on the job that others slow most, if jobs were also timed alone. */
void weft_write_worst_slowdown(GString *out, json_t *run);
