#include "transport/waking.h"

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
    WeftOffer found =
        transport->wrapped.offer(transport->wrapped.context, partition, now_ps, host, lanes);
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
        found =
            transport->wrapped.offer(transport->wrapped.context, partition, now_ps, host, lanes);
    while (weft_node_mail_collect(transport, partition, host) && found.ready_ps > now_ps);
    WeftTime wake_ps = next_wake_ps(transport, host);
    if (wake_ps != WEFT_NEVER)
        weft_node_link_wake(transport->network, host, wake_ps);
    return found;
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    const WeftEndpoints *wrapped = &((const WeftTransport *)context)->wrapped;
    wrapped->take(wrapped->context, partition, now_ps, host, packet);
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    const WeftTransport *transport = context;
    weft_sources_catch_up(transport, partition, now_ps, packet->destination);
    return transport->wrapped.receive(transport->wrapped.context, partition, now_ps, packet);
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    const WeftEndpoints *wrapped = &((const WeftTransport *)context)->wrapped;
    wrapped->lose(wrapped->context, partition, now_ps, packet);
}

static void foresee_batch(void *context, const WeftHostCall *calls, size_t count)
{
    const WeftTransport *transport = context;
    transport->wrapped.foresee_batch(transport->wrapped.context, calls, count);
    /* To ask is to read what a source will need in order to catch up. */
    for (size_t i = 0; i < count; i++)
        next_wake_ps(transport, calls[i].host);
}

WeftEndpoints weft_transport_wake_sources(WeftTransport *transport, WeftEndpoints endpoints)
{
    bool keeps_time = false;
    for (uint32_t i = 0; i < transport->parameters.class_count; i++)
        keeps_time |= transport->sources[i].catch_up != NULL;
    if (!keeps_time)
        return endpoints;
    transport->wrapped = endpoints;
    return (WeftEndpoints){ transport->parameters.nodes ? offer_beside_node : offer,
                            take,
                            receive,
                            lose,
                            transport,
                            .foresee_batch = endpoints.foresee_batch ? foresee_batch : NULL,
                            .chooses_lanes = endpoints.chooses_lanes,
                            .needs_extra = endpoints.needs_extra };
}
