/* Endless traffic under run.fidelity=flow, whose rates are steady from the start. */
#pragma once

#include "results/window.h"
#include "run/state.h"

/* One window, which outlasts the faults. A class is saturated if a backlog grows at its end. */
WeftWindow *weft_measure_fluid(WeftRun *run);
