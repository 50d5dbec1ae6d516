/* Guesses which spec a graph may have come from, by its counts and the lines through one switch. */
#pragma once

#include "fabric/switch_graph.h"

/* Of strings, and mostly none. A graph that a grid or dragonfly generator built has its own among
 * them, or another that is cabled alike. */
GPtrArray *weft_likely_specs(const WeftSwitchGraph *graph);
