/* Whether a window shows a steady network, a saturated one, or too little to tell. */
#pragma once

#include "results/pooling.h"

#define WEFT_MEASURED_TOO_EARLY "measured-too-early"

/* By more than rounding. */
static inline bool weft_is_past(double load, double ceiling)
{
    return load > ceiling * (1 + 1e-9);
}

/* Sets each class's doubt, and withdraws a growth of its backlog that filling can explain. It looks
 * only at the window, so a run with that warm-up and duration is judged alike. */
void weft_doubt_window(const WeftTestbed *testbed, double load, WeftWindow *window);

/* Says why a run is inconclusive, or why its throughput is not yet that of saturation. */
void weft_warn_of_doubts(WeftOutcome *const *outcomes, size_t count, json_t *warnings);
