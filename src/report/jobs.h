/* The jobs of a run, as people read them. */
#pragma once

#include "report/fields.h"

void weft_write_jobs(GString *out, json_t *run);
