/* InfiniBand's channel adapters: the RDMA transport, with its settings, LIDs and VLs. */
#pragma once

#include "machines/infiniband/state.h"

/* Sets plan->adapters and plan->cct, which g_free frees. The VLs must be planned already. */
bool weft_ib_plan_adapters(WeftIbPlan *plan, const WeftMachineSetup *setup, GError **error);

/* Last of all, since any other part of the plan may need long packets. */
void weft_ib_plan_packets(WeftIbPlan *plan, WeftTransportParameters *transport);
