/* Endless traffic beside jobs. It never leaves the engine idle, so the jobs must be watched. */
#pragma once

#include "run/state.h"

/* The run ends at the first multiple of this after the last job. */
#define WEFT_JOB_WATCH_PS (100 * WEFT_PS_PER_NS)

typedef struct {
    uint32_t running; /* a bit for each job that is not over */
    uint64_t work_done;
    WeftTime active_ps; /* by when that last grew */
} WeftJobWatch;

WeftJobWatch weft_watch_jobs(const WeftRun *run);

bool weft_jobs_are_over(WeftJobWatch *watch, const WeftRun *run);

/* Whether no job has done anything for job.patience, or has anything planned. */
bool weft_jobs_have_stalled(WeftJobWatch *watch, const WeftRun *run);

bool weft_has_background(const WeftRun *run);
void weft_stop_background(WeftRun *run);
