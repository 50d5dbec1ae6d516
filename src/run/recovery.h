/* When a network will be over the faults of a window, as far as can be told at a pause. */
#pragma once

#include "run/simulation.h"
#include "scenario/estimates.h"

typedef struct {
    WeftFaultSpan faults;
    uint64_t dead_link_drops;
    int64_t unanswered_losses; /* before the window */
    WeftTime end_ps;           /* 0 without faults */
} WeftRecovery;

WeftRecovery weft_recovery_begin(const WeftSimulation *simulation);
/* Collective. */
void weft_recovery_follow(WeftRecovery *recovery, const WeftSimulation *simulation);
