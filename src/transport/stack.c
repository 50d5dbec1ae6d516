#include "transport/stack.h"

#include "network/links/node_link.h"
#include "transport/node_mail.h"

void weft_sources_catch_up(const WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                           uint32_t host)
{
    for (uint32_t i = 0; i < transport->parameters.class_count; i++)
        if (transport->sources[i].catch_up)
            transport->sources[i].catch_up(transport->sources[i].context, partition, now_ps, host);
}

static WeftTime next_wake_ps(const WeftTransport *transport, uint32_t host)
{
    WeftTime wake_ps = WEFT_NEVER;
    for (uint32_t i = 0; i < transport->parameters.class_count; i++) {
        const WeftMessageSource *source = &transport->sources[i];
        WeftTime own_ps = source->wake_ps ? source->wake_ps(source->context, host) : WEFT_NEVER;
        wake_ps = MIN(wake_ps, own_ps);
    }
    return wake_ps;
}

/* A port that is busy or short of credit asks again only when it can send. A source may so be woken
 * late, but never later than a message of its could have left. */
static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const WeftTransport *transport = context;
    weft_sources_catch_up(transport, partition, now_ps, host);
    WeftOffer found = weft_inner_offer(&transport->port, partition, now_ps, host, lanes);
    if (found.ready_ps > now_ps) {
        WeftTime wake_ps = next_wake_ps(transport, host);
        found.ready_ps = MIN(found.ready_ps, wake_ps);
    }
    return found;
}

/* A message that leaves by one way may release one for the other. The node's links do not wait for
 * the port, so they wake the sources themselves. */
static WeftOffer offer_beside_node(void *context, uint32_t partition, WeftTime now_ps,
                                   uint32_t host, const WeftLane *lanes)
{
    WeftTransport *transport = context;
    weft_sources_catch_up(transport, partition, now_ps, host);
    WeftOffer found;
    do
        found = weft_inner_offer(&transport->port, partition, now_ps, host, lanes);
    while (weft_node_mail_collect(transport, partition, host) && found.ready_ps > now_ps);
    WeftTime wake_ps = next_wake_ps(transport, host);
    if (wake_ps != WEFT_NEVER)
        weft_node_link_wake(transport->network, host, wake_ps);
    return found;
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    const WeftTransport *transport = context;
    for (const WeftLayer *layer = transport->port.inner; layer; layer = layer->inner)
        if (layer->take(layer->context, partition, now_ps, host, packet))
            return;
    transport->base.take(transport->base.context, partition, now_ps, host, packet);
}

/* NULL for the base. */
static const WeftLayer *owner_of(const WeftTransport *transport, const WeftPacket *packet)
{
    const WeftLayer *layer = transport->port.inner;
    while (layer && !layer->owns(layer->context, packet))
        layer = layer->inner;
    return layer;
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    const WeftTransport *transport = context;
    weft_sources_catch_up(transport, partition, now_ps, packet->destination);
    const WeftLayer *owner = owner_of(transport, packet);
    return owner ? owner->receive(owner->context, partition, now_ps, packet)
                 : transport->base.receive(transport->base.context, partition, now_ps, packet);
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    const WeftTransport *transport = context;
    const WeftLayer *owner = owner_of(transport, packet);
    if (!owner)
        transport->base.lose(transport->base.context, partition, now_ps, packet);
    else if (owner->lose)
        owner->lose(owner->context, partition, now_ps, packet);
}

static void foresee_visits(void *context, const WeftHostCall *calls, size_t count)
{
    const WeftTransport *transport = context;
    transport->base.foresee_visits(transport->base.context, calls, count);
}

static void push(WeftTransport *transport, WeftLayer *layer)
{
    layer->base = &transport->base;
    layer->inner = transport->port.inner;
    transport->port.inner = layer;
    if (layer->divert)
        transport->diverter = layer;
}

WeftEndpoints weft_stack_up(WeftTransport *transport, WeftEndpoints base,
                            const WeftLayer layers[WEFT_MOST_LAYERS])
{
    transport->base = base;
    transport->port.base = &transport->base;
    for (size_t i = 0; i < WEFT_MOST_LAYERS; i++) {
        transport->layers[i] = layers[i];
        if (layers[i].offer)
            push(transport, &transport->layers[i]);
    }
    bool has_layers = transport->port.inner != NULL, keeps_time = false;
    for (uint32_t i = 0; i < transport->parameters.class_count; i++)
        keeps_time |= transport->sources[i].catch_up != NULL;
    if (!keeps_time && !has_layers)
        return base;
    return (WeftEndpoints){ .offer = transport->parameters.nodes ? offer_beside_node : offer,
                            .take = take,
                            .receive = receive,
                            .lose = lose,
                            .context = transport,
                            .foresee_visits =
                                base.foresee_visits && !has_layers ? foresee_visits : NULL,
                            .chooses_lanes = base.chooses_lanes,
                            .needs_extra = base.needs_extra || has_layers };
}
