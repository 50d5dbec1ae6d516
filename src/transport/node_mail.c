#include "transport/node_mail.h"

#include "network/links/node_link.h"
#include "transport/messages.h"
#include "transport/rota.h"
#include "transport/segments.h"

#include <string.h>

G_STATIC_ASSERT(sizeof(WeftMessage) <= WEFT_PARCEL_BYTES);

static bool send_in_node(WeftTransport *transport, uint32_t partition, WeftSender *sender)
{
    const WeftMessage *message = &sender->message;
    WeftConsignment consignment = { weft_source_endpoint(message),
                                    weft_destination_endpoint(message),
                                    message->created_ps,
                                    message->bytes,
                                    message,
                                    sizeof *message };
    if (!weft_node_link_send(transport->network, &consignment))
        return false;
    weft_transport_class_counts(transport, partition, message->traffic_class)->sent_bytes +=
        message->bytes;
    sender->unsent_bytes = 0;
    return true;
}

/* A link carries each piece whole, and those between two hosts in order. */
static void send_pieces(WeftTransport *transport, uint32_t partition, WeftRota *rota)
{
    for (WeftTurn *turn; (turn = g_queue_peek_head(&rota->turns));) {
        WeftSender piece = turn->sender;
        uint32_t bytes = weft_segment_next_bytes(transport, &piece);
        piece.message.bytes = bytes;
        piece.message.envelope.continues = bytes < piece.unsent_bytes;
        if (!send_in_node(transport, partition, &piece))
            return;
        turn->sender.unsent_bytes -= bytes;
        weft_rota_pass(rota, turn, bytes);
    }
}

/* If it returns false, the host will be asked again. */
static bool send_in_turn(WeftTransport *transport, uint32_t partition, WeftRota *rota,
                         WeftSender *sender)
{
    const WeftMessage *message = &sender->message;
    if (message->created_ps > weft_node_link_now_ps(transport->network, message->source)) {
        weft_node_link_wake(transport->network, message->source, message->created_ps);
        return false;
    }
    if (!weft_rota_add(rota, sender))
        return false;
    send_pieces(transport, partition, rota);
    return true;
}

WeftSender *weft_node_mail_divert(WeftTransport *transport, uint32_t partition, uint32_t host,
                                  uint32_t traffic_class, WeftSender *sender)
{
    const WeftMessageSource *source = &transport->sources[traffic_class];
    WeftRota *rota = weft_node_rota_of(transport, host, traffic_class);
    if (rota)
        send_pieces(transport, partition, rota);
    while (weft_transport_fetch(transport, partition, host, traffic_class, source->next, sender)) {
        if (source->more_receivers > 0 ||
            !weft_stays_in_node(transport->parameters.nodes, &sender->message))
            return sender;
        if (rota ? !send_in_turn(transport, partition, rota, sender)
                 : !send_in_node(transport, partition, sender))
            break;
    }
    return NULL;
}

bool weft_node_mail_collect(WeftTransport *transport, uint32_t partition, uint32_t host)
{
    uint32_t class_count = transport->parameters.class_count;
    bool has_sent = false;
    for (uint32_t idle = 0, i = 0; idle < class_count; i = (i + 1) % class_count) {
        WeftNextMessage *next = transport->sources[i].next_in_node;
        WeftSender *sender = &transport->node_senders[(size_t)host * class_count + i];
        bool has_gone = next && weft_transport_fetch(transport, partition, host, i, next, sender) &&
                        send_in_node(transport, partition, sender);
        has_sent |= has_gone;
        idle = has_gone ? 0 : idle + 1;
    }
    return has_sent;
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const void *parcel)
{
    WeftTransport *transport = context;
    WeftMessage message;
    memcpy(&message, parcel, sizeof message);
    weft_sources_catch_up(transport, partition, now_ps, message.destination);
    weft_count_payload(weft_transport_class_counts(transport, partition, message.traffic_class),
                       message.bytes, now_ps);
    return weft_transport_complete(transport, partition, now_ps, &message);
}

void weft_node_mail_open(WeftTransport *transport, WeftNetwork *network)
{
    transport->network = network;
    transport->node_senders = weft_array_new(
        transport->host_count, transport->parameters.class_count * sizeof(WeftSender));
    weft_node_links_open(network, receive, transport);
}
