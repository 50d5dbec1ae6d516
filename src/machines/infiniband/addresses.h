/* How a sender addresses a packet. */
#pragma once

#include "machines/infiniband/state.h"

static inline uint16_t weft_ib_drawn_lid(const WeftIbPlan *plan, uint32_t host, uint32_t flow)
{
    return (uint16_t)(weft_ib_host_lid(plan, host) + (flow & ((1u << plan->lmc) - 1)));
}

/* Sets the LIDs and has_grh. `flow` picks among a destination's LIDs; one connection keeps to one.
 */
void weft_ib_address(const WeftIbPlan *plan, uint32_t source, uint32_t destination, uint32_t flow,
                     WeftIbHeader *header);
