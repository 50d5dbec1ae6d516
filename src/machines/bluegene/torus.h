/* Sets the general switches, links and transport to what the torus's router does. */
#pragma once

#include "machines/bluegene/state.h"

bool weft_bg_plan_torus(WeftBgPlan *plan, const WeftMachineSetup *setup, GError **error);

/* Adds to the machine's part of a result. */
void weft_bg_describe_torus(const WeftBgPlan *plan, json_t *result);
