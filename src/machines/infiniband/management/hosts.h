/* Datagrams at a host's port, which they share with its adapter's traffic. */
#pragma once

#include "machines/infiniband/management/state.h"

/* Puts datagrams ahead of the adapter's packets, and holds those back until the port is active. */
WeftLayer weft_ib_management_layer(WeftIbManagement *management);

/* A WeftPolicy's `inspect_at_host`, which includes the link layer's. */
bool weft_ib_inspect_at_managed_host(void *run, WeftZone *zone, uint32_t port, WeftPacket *packet);
