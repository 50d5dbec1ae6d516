/* Datagrams at a host's port, which they share with its adapter's traffic. */
#pragma once

#include "machines/infiniband/management/state.h"

/* Endpoints that put datagrams ahead of management->adapters, and hold those back until the port
 * has been made active. */
WeftEndpoints weft_ib_managed_endpoints(WeftIbManagement *management);

/* A WeftPolicy's `inspect_at_host`, which includes the link layer's. */
bool weft_ib_inspect_at_managed_host(void *run, WeftZone *zone, uint32_t port, WeftPacket *packet);
