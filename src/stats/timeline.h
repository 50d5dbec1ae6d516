/* Amounts over time from 0, in equal steps that double whenever the room runs out. */
#pragma once

#include "base/units.h"

enum {
    WEFT_TIMELINE_STEPS = 100,
};

/* All zeros is empty. */
typedef struct {
    WeftTime step_ps;
    uint64_t total;
    uint64_t amounts[WEFT_TIMELINE_STEPS];
} WeftTimeline;

/* The shortest step with which a timeline reaches end_ps. Each divides all the longer ones. */
WeftTime weft_timeline_step_ps(WeftTime end_ps);

/* Merges steps until they are at least step_ps long. */
void weft_timeline_coarsen(WeftTimeline *timeline, WeftTime step_ps);

/* Books what a running total has gained since the last call, all within the step of length step_ps
 * that holds time_ps. No gain changes nothing, so an idle end costs no resolution. */
void weft_timeline_record(WeftTimeline *timeline, WeftTime step_ps, WeftTime time_ps,
                          uint64_t total);
