/* Captures of model=roce. */
#pragma once

#include "machines/ethernet/state.h"

/* If the settings name a file, sets plan->capture and gives packets all their headers. */
bool weft_roce_plan_capture(WeftEthernetPlan *plan, const WeftMachineSetup *setup, GError **error);

/* If the plan has a capture, sets run->capture and the parts that feed it. */
void weft_roce_start_capture(WeftEthernetRun *run, uint32_t partition_count,
                             WeftMachineParts *parts);
