/* What the flow backend needs of a testbed, beyond its description. The testbed owns it. */
#pragma once

#include "machines/flow_costs.h"
#include "scenario/description.h"

/* NULL unless run.fidelity is flow. */
const WeftFlowPlan *weft_testbed_flow_plan(const WeftTestbed *testbed);
