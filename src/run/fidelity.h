/* The backend that run.fidelity chooses. */
#pragma once

#include "flow/backend.h"
#include "packet/backend.h"
#include "scenario/flow_plan.h"

static inline const WeftBackend *weft_backend_for(const WeftTestbed *testbed)
{
    return weft_testbed_flow_plan(testbed) ? &weft_flow_backend : &weft_packet_backend;
}
