/* A host's port. It takes all that reaches it, so its switch needs no credit. Each function acts at
 * zone->device. */
#pragma once

#include "network/state.h"

/* Sends the host's next packet if it can go, and otherwise sees to it that it is tried again. */
void weft_host_send(WeftZone *zone, uint32_t port);
void weft_host_ready(WeftZone *zone, uint32_t port);
void weft_host_loss(WeftZone *zone, uint32_t index);
void weft_host_delivery(WeftZone *zone, uint32_t port, uint32_t index);

/* Between runs of the engine, which has reached now_ps: has a host look for something to send. */
void weft_host_wake(WeftNetwork *network, uint32_t host, WeftTime now_ps);
