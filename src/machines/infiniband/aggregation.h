/* Collectives in switches travel as reliable sends, on the VL of their class's service level. */
#pragma once

#include "machines/infiniband/state.h"

/* Refuses what they cannot run beside. */
bool weft_ib_check_aggregation(const WeftIbPlan *plan, GError **error);

WeftCarrier weft_ib_carrier(const WeftIbPlan *plan);
