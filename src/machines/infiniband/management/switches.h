/* Datagrams at a switch: those that pass through, and those to and from its agents. */
#pragma once

#include "machines/infiniband/management/state.h"

/* As a WeftPolicy's `select`, for a packet that is_mad. */
uint32_t weft_ib_forward_datagram(WeftIbManagement *management, WeftZone *zone, uint32_t index);

/* A WeftPolicy's `wake`. */
void weft_ib_wake_agents(void *run, WeftZone *zone);

/* A WeftPolicy's `link_down`. */
void weft_ib_note_link_down(void *run, WeftZone *zone, uint32_t port);

/* Whether a port's state lets it send a packet. Subnet management needs only the link. */
static inline bool weft_ib_port_may_send(const WeftIbManagement *management, uint32_t port,
                                         const WeftIbHeader *header)
{
    return management->port_states[port] >=
           (header->is_vl15 ? WEFT_IB_PORT_INITIALIZE : WEFT_IB_PORT_ACTIVE);
}
