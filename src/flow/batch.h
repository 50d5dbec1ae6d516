/* The changes since the last sharing, and how long they may wait for the next. Meanwhile a new
 * stream has only what was spare, and what an old one has left stays unused. */
#pragma once

#include "base/units.h"

typedef struct {
    WeftTime due_ps; /* WEFT_NEVER without changes */
    WeftTime first_ps, latest_due_ps;
    double count, haste; /* the sum of 1 / length */
    double unpaid_legs;  /* of the last sharing's work */
    double patience;
} WeftBatch;

/* A sharing of so many legs. */
WeftBatch weft_batch_after(size_t leg_count);

/* A stream of that length has begun or ended. */
void weft_batch_add(WeftBatch *batch, WeftTime now_ps, double length_ps);
