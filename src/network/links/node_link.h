/* The links that join the endpoints of one node, as NVLink does. Each has one, full duplex, to a
 * switch that never blocks. They carry whole messages in turn, past the fabric. */
#pragma once

#include "fabric/endpoint.h"
#include "network/network.h"

/* What is carried for the transport, by value. */
#define WEFT_PARCEL_BYTES (2 * sizeof(WeftPacket) - 2 * sizeof(WeftTime))

/* Returns whether the receiving host may now have something new to offer. */
typedef bool WeftParcelReceiver(void *context, uint32_t partition, WeftTime now_ps,
                                const void *parcel);

typedef struct {
    uint32_t source, destination; /* endpoints */
    WeftTime created_ps;
    uint64_t bytes;
    const void *parcel;
    size_t parcel_bytes;
} WeftConsignment;

/* Before the run, if the parameters have nodes. */
void weft_node_links_open(WeftNetwork *network, WeftParcelReceiver *receive, void *context);

/* Only while its source is being asked for an offer. If the message lies in the future or too many
 * wait before it, this returns false and sees to it that the host is asked again. */
bool weft_node_link_send(WeftNetwork *network, const WeftConsignment *consignment);

/* Under the same condition: has the host asked again at that time, even if its port is busy. */
void weft_node_link_wake(WeftNetwork *network, uint32_t host, WeftTime time_ps);

/* Under the same condition: the present time. */
WeftTime weft_node_link_now_ps(const WeftNetwork *network, uint32_t host);

void weft_node_link_handle(WeftZone *zone, WeftEvent event);
