/* What a message costs in its host, beyond host.delay and host.rate. */
#pragma once

#include "machines/infiniband/verbs.h"

/* The plan's `host_costs`, to be freed with g_free. */
struct WeftIbHostCosts *weft_ib_host_costs_new(const WeftSettings *settings);

/* From a message's creation, and host.delay, until its first packet may leave. Pipelined. */
WeftTime weft_ib_send_delay_ps(const WeftIbPlan *plan, WeftIbVerb verb, const WeftMessage *message);

/* From the start of this message to the earliest start of the host's next. */
WeftTime weft_ib_message_gap_ps(const WeftIbPlan *plan, uint64_t message_bytes);
