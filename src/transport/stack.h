/* The endpoints behind a host's port, from the port inwards:
 *
 *   waking, for sources that keep time, and the mail that stays in a node
 *   layers, which add packets of their own: collectives in switches, then a machine's
 *   the base, which carries the messages: segments, the window, RDMA or a machine's own */
#pragma once

#include "transport/transport.h"

enum {
    WEFT_MOST_LAYERS = 2,
};

/* The calls are as in WeftEndpoints. */
typedef struct WeftLayer {
    /* Chooses between its own packets and weft_inner_offer. */
    WeftOffer (*offer)(const struct WeftLayer *layer, uint32_t partition, WeftTime now_ps,
                       uint32_t host, const WeftLane *lanes);
    /* False if what it offered was an inner one's. */
    bool (*take)(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet);
    /* The next two get only the packets that it owns. Without the second, no loss is counted. */
    bool (*owns)(const void *context, const WeftPacket *packet);
    bool (*receive)(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet);
    void (*lose)(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet);
    /* Optional, for one layer: takes the messages to groups, so that the base never sees them. */
    void (*divert)(void *context, uint32_t partition, const WeftMessage *message);
    void *context;

    /* Set by the stack. */
    const struct WeftLayer *inner; /* NULL for the innermost */
    const WeftEndpoints *base;
} WeftLayer;

static inline WeftOffer weft_inner_offer(const WeftLayer *layer, uint32_t partition,
                                         WeftTime now_ps, uint32_t host, const WeftLane *lanes)
{
    return layer->inner ? layer->inner->offer(layer->inner, partition, now_ps, host, lanes)
                        : layer->base->offer(layer->base->context, partition, now_ps, host, lanes);
}

/* Once for a transport. The layers are listed from the base outwards; a zeroed one is left out.
 * With nothing to add, this returns the base itself. */
WeftEndpoints weft_stack_up(WeftTransport *transport, WeftEndpoints base,
                            const WeftLayer layers[WEFT_MOST_LAYERS]);

/* Has the host's sources do all that is due, as they must before a delivery. */
void weft_sources_catch_up(const WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                           uint32_t host);
