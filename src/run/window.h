/* Opens and closes a window on a simulation. */
#pragma once

#include "results/window.h"
#include "run/state.h"

/* Both at the simulation's present time. The second returns its window. */
WeftWindow *weft_window_begin(WeftRun *run);
WeftWindow *weft_window_end(WeftRun *run, WeftWindow *window);

/* Collective. The first rank gets the counts of all links, and the others are left with none. */
void weft_window_gather_links(WeftWindow *window, const WeftWorld *world, uint32_t port_count);
