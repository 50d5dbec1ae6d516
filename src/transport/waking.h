/* Lets sources act at times of their own, behind any endpoints. */
#pragma once

#include "transport/transport.h"

/* Returns `endpoints` themselves unless some source keeps time. Once for a transport. */
WeftEndpoints weft_transport_wake_sources(WeftTransport *transport, WeftEndpoints endpoints);

/* Has the host's sources do all that is due, as they must before a delivery. */
void weft_sources_catch_up(const WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                           uint32_t host);
