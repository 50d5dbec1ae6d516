/* What a result shows of why one model lost to another. */
#pragma once

#include "report/fields.h"

/* A row of a sweep's summary. */
typedef struct {
    json_t *row;
    json_t *runs; /* the sweep's, of which `run_count` from `first_run` are this row's seeds */
    size_t first_run, run_count;
} WeftContender;

/* Whether the run's flows each drew one of several paths. */
bool weft_is_hashed(json_t *run);

/* Appends a sentence, if anything shows. `at_saturation`: they were ranked by that, not by time. */
void weft_write_handicaps(GString *out, const WeftContender *loser, const WeftContender *winner,
                          bool at_saturation);
