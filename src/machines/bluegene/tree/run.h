/* Traffic on the tree and the barrier network, at the hosts and in the switches. */
#pragma once

#include "machines/bluegene/state.h"

/* Each does nothing if the plan has no tree. */

/* Wraps the torus's parts, whose context is the run, and passes them the torus's packets. */
void weft_bg_start_tree(WeftBgRun *run, WeftMachineParts *parts);
/* Adds `tree` to the machine's part of a result. */
void weft_bg_describe_tree(const WeftBgRun *run, json_t *result);
void weft_bg_free_tree(WeftBgRun *run);
