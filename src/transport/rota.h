/* The messages of one class that a host has under way. Their destinations take turns, a packet at a
 * time, and the messages to one destination follow each other. */
#pragma once

#include "transport/state.h"

typedef struct WeftTurn {
    GList link; /* in the rota, once it is the first to its destination */
    WeftSender sender;
    struct WeftTurn *follower, *last; /* to that destination; only the first knows the last */
} WeftTurn;

/* Empty when zeroed. */
struct WeftRota {
    GQueue turns;
    uint64_t unsent_bytes;
    uint32_t message_count;
    bool tail_has_sent; /* the latest packet, so newcomers go before it */
};

/* NULL for a class whose messages just follow each other. */
static inline WeftRota *weft_rota_of(const WeftTransport *transport, uint32_t host,
                                     uint32_t traffic_class)
{
    if (G_LIKELY(!(transport->interleaved_classes >> traffic_class & 1)))
        return NULL;
    return &transport->rotas[(size_t)host * transport->parameters.class_count + traffic_class];
}

/* The same for the links of the host's node. */
static inline WeftRota *weft_node_rota_of(const WeftTransport *transport, uint32_t host,
                                          uint32_t traffic_class)
{
    return transport->parameters.nodes
               ? weft_rota_of(transport, transport->host_count + host, traffic_class)
               : NULL;
}

/* Takes over the sender's message. False if there is no room for it. */
bool weft_rota_add(WeftRota *rota, WeftSender *sender);

/* Takes in the messages that are due, in the order of their making. Returns when the next will be,
 * or WEFT_NEVER if there is none or no room for it. */
WeftTime weft_rota_admit(WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                         uint32_t host, uint32_t traffic_class);

/* Ends a turn, which has taken `bytes` from its sender's unsent_bytes. It may free the turn. */
void weft_rota_pass(WeftRota *rota, WeftTurn *turn, uint32_t bytes);

void weft_rota_clear(WeftRota *rota);
