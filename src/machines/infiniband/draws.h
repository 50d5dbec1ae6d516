/* The draws that decide a flow's path. */
#pragma once

#include "machines/infiniband/state.h"

/* A WeftMachineBehaviour's `flow_draws`. */
WeftFlowDraws weft_ib_flow_draws(const void *context, uint32_t traffic_class);
