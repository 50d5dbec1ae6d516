/* What every transport does with whole messages: fetch them from the workload, and account for
 * them. */
#pragma once

#include "transport/node_mail.h"

/* Where a host's partition counts one class of traffic. */
static inline WeftTransportCounts *
weft_transport_class_counts(WeftTransport *transport, uint32_t partition, uint32_t traffic_class)
{
    return &transport->ledgers[partition].classes[traffic_class].counts;
}

/* Gives the sender a message from `next`, unless it has one. NULL if it is left with none. */
static inline WeftSender *weft_transport_fetch(WeftTransport *transport, uint32_t partition,
                                               uint32_t host, uint32_t traffic_class,
                                               WeftNextMessage *next, WeftSender *sender)
{
    if (sender->unsent_bytes > 0)
        return sender;
    const WeftMessageSource *source = &transport->sources[traffic_class];
    for (;;) {
        if (!next(source->context, host, &sender->message))
            return NULL;
        sender->message.traffic_class = traffic_class;
        if (G_LIKELY(!transport->diverter) || sender->message.addressing != WEFT_TO_GROUP)
            break;
        transport->diverter->divert(transport->diverter->context, partition, &sender->message);
    }
    sender->unsent_bytes = sender->message.bytes;
    sender->message_number++;
    if (!sender->message.envelope.continues)
        weft_transport_class_counts(transport, partition, traffic_class)->begun_messages +=
            1 + (uint64_t)sender->message.more_receivers;
    return sender;
}

/* A host's present message of one class, which may lie in the future; NULL if it has none for now.
 * Once the caller has brought its unsent_bytes to 0, the next call fetches another. */
static inline WeftSender *weft_transport_sender(WeftTransport *transport, uint32_t partition,
                                                uint32_t host, uint32_t traffic_class)
{
    WeftSender *sender =
        &transport->senders[(size_t)host * transport->parameters.class_count + traffic_class];
    if (G_UNLIKELY(transport->parameters.nodes))
        return weft_node_mail_divert(transport, partition, host, traffic_class, sender);
    return weft_transport_fetch(transport, partition, host, traffic_class,
                                transport->sources[traffic_class].next, sender);
}

/* Records that a message, or a piece of a workload's longer one, has arrived whole. Returns whether
 * its destination may now have a new one to send. */
static inline bool weft_transport_complete(WeftTransport *transport, uint32_t partition,
                                           WeftTime now_ps, const WeftMessage *message)
{
    WeftTransportCounts *counts =
        weft_transport_class_counts(transport, partition, message->traffic_class);
    if (!message->envelope.is_empty) {
        counts->message_bytes += message->bytes;
        counts->last_delivery_ps = MAX(counts->last_delivery_ps, now_ps);
    }
    const WeftMessageSource *source = &transport->sources[message->traffic_class];
    if (source->completes ? source->completes(source->context, message)
                          : !message->envelope.continues) {
        counts->messages++;
        counts->latency_sum_ps += (uint64_t)(now_ps - message->created_ps);
        weft_tally_add(&transport->ledgers[partition].classes[message->traffic_class].latencies,
                       now_ps - message->created_ps);
    }
    return source->delivered && source->delivered(source->context, message, now_ps);
}

/* Records the time from sending a packet to its acknowledgement. */
static inline void weft_transport_respond(WeftTransport *transport, uint32_t partition,
                                          uint32_t traffic_class, WeftTime response_ps)
{
    weft_tally_add(&transport->ledgers[partition].classes[traffic_class].responses, response_ps);
}
