/* What a result shows of why one model, fabric or algorithm lost to another. */
#pragma once

#include "report/contenders.h"

typedef struct {
    const WeftContender *loser, *winner;
    const char *key;    /* the column that names them */
    bool at_saturation; /* they were ranked by that, not by time */
} WeftDefeat;

/* Whether the run's flows each drew one of several paths. */
bool weft_is_hashed(json_t *run);

/* Appends a sentence, if anything shows. */
void weft_write_handicaps(GString *out, const WeftDefeat *defeat);
