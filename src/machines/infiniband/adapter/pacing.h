/* The gap between a queue pair's packets: its static rate, and congestion control. */
#pragma once

#include "machines/infiniband/adapter/queue_pair.h"

WeftIbThrottle weft_ib_plan_throttle(const WeftIbPlan *plan, uint32_t mtu_bytes);

/* Its index into the congestion control table, now. */
uint32_t weft_ib_ccti(const WeftIbAdapter *adapter, const WeftIbQp *qp);

void weft_ib_take_becn(WeftIbAdapter *adapter, WeftIbQp *qp);

/* From the start of a packet to the earliest start of the next; 0 if only the link limits it. */
WeftTime weft_ib_packet_gap_ps(const WeftIbAdapter *adapter, const WeftIbQp *qp, uint32_t bytes);
