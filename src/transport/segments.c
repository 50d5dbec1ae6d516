#include "transport/segments.h"

#include "base/random.h"
#include "transport/messages.h"
#include "transport/rota.h"

/* Set in a message's count of bytes once it has lost a packet. */
#define SPOILED (UINT64_C(1) << 63)

static uint32_t payload_bytes(const WeftTransport *transport, const WeftPacket *packet)
{
    return packet->bytes - transport->parameters.overhead_bytes;
}

static G_NO_INLINE WeftOffer offer_from_rota(WeftTransport *transport, uint32_t partition,
                                             WeftTime now_ps, uint32_t host, uint32_t traffic_class)
{
    WeftTime next_ps = weft_rota_admit(transport, partition, now_ps, host, traffic_class);
    const WeftTurn *turn = g_queue_peek_head(&weft_rota_of(transport, host, traffic_class)->turns);
    if (!turn)
        return (WeftOffer){ .ready_ps = next_ps };
    return (WeftOffer){ .ready_ps = now_ps,
                        .bytes = weft_segment_next_bytes(transport, &turn->sender) };
}

static inline WeftOffer offer_class(WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                                    uint32_t host, uint32_t traffic_class)
{
    if (weft_rota_of(transport, host, traffic_class))
        return offer_from_rota(transport, partition, now_ps, host, traffic_class);
    const WeftSender *sender = weft_transport_sender(transport, partition, host, traffic_class);
    if (!sender)
        return (WeftOffer){ .ready_ps = WEFT_NEVER };
    return (WeftOffer){ .ready_ps =
                            sender->message.created_ps + transport->parameters.host_delay_ps,
                        .bytes = weft_segment_next_bytes(transport, sender) };
}

/* The first class in turn that is ready, or else the one that will be soonest. */
static G_NO_INLINE WeftOffer offer_in_turn(WeftTransport *transport, uint32_t partition,
                                           WeftTime now_ps, uint32_t host)
{
    uint32_t class_count = transport->parameters.class_count;
    WeftSender *first = &transport->senders[(size_t)host * class_count];
    WeftOffer soonest = { .ready_ps = WEFT_NEVER };
    for (uint32_t i = 0; i < class_count && soonest.ready_ps > now_ps; i++) {
        uint32_t traffic_class = (first->turn + i) % class_count;
        WeftOffer own = offer_class(transport, partition, now_ps, host, traffic_class);
        if (own.ready_ps < soonest.ready_ps) {
            soonest = own;
            first->offered = (uint8_t)traffic_class;
        }
    }
    return soonest;
}

static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes G_GNUC_UNUSED)
{
    WeftTransport *transport = context;
    return transport->parameters.class_count == 1
               ? offer_class(transport, partition, now_ps, host, 0)
               : offer_in_turn(transport, partition, now_ps, host);
}

/* Not inlined, so that other packets save no registers. */
G_NO_INLINE static void keep_to_path(const WeftTransport *transport, const WeftSender *sender,
                                     WeftPacket *packet)
{
    packet->salt = weft_pair_salt(&transport->parameters, packet->source, packet->destination,
                                  sender->message.traffic_class);
}

void weft_segment_cut_bytes(WeftTransport *transport, uint32_t partition, WeftSender *sender,
                            uint32_t bytes, WeftPacket *packet)
{
    packet->created_ps = sender->message.created_ps;
    packet->message_bytes = sender->message.bytes;
    packet->message_number =
        sender->message_number << WEFT_CLASS_BITS | sender->message.traffic_class;
    packet->source = sender->message.source;
    packet->destination = sender->message.destination;
    packet->bytes = bytes + transport->parameters.overhead_bytes;
    packet->salt = weft_random_vary(sender->message.salt, (uint32_t)sender->unsent_bytes);
    if (transport->has_envelopes)
        weft_packet_extra(packet)->envelope = sender->message.envelope;
    sender->unsent_bytes -= bytes;
    weft_segment_counts(transport, partition, packet)->sent_bytes += bytes;
    if (transport->parameters.keeps_to_paths)
        keep_to_path(transport, sender, packet);
}

static void take(void *context, uint32_t partition, WeftTime now_ps G_GNUC_UNUSED, uint32_t host,
                 WeftPacket *packet)
{
    WeftTransport *transport = context;
    WeftSender *first = &transport->senders[(size_t)host * transport->parameters.class_count];
    first->turn = first->offered + 1;
    WeftRota *rota = weft_rota_of(transport, host, first->offered);
    WeftTurn *turn = rota ? rota->turns.head->data : NULL;
    weft_segment_cut(transport, partition, turn ? &turn->sender : first + first->offered, packet);
    if (turn)
        weft_rota_pass(rota, turn, payload_bytes(transport, packet));
}

/* Lost packets count too, so that a spoiled message is forgotten in the end. */
static bool completes_message(WeftLedger *ledger, const WeftPacket *packet, uint32_t own_bytes,
                              uint64_t mark)
{
    if (own_bytes == packet->message_bytes)
        return !mark;
    void *key = weft_pair_key(packet->source, packet->message_number);
    uint64_t bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(ledger->partial_bytes, key));
    bytes = (bytes + own_bytes) | mark;
    if ((bytes & ~SPOILED) == packet->message_bytes)
        g_hash_table_remove(ledger->partial_bytes, key);
    else
        g_hash_table_insert(ledger->partial_bytes, key, GSIZE_TO_POINTER(bytes));
    return bytes == packet->message_bytes;
}

bool weft_segment_accept(WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                         const WeftPacket *packet, uint32_t bytes, bool ends_message)
{
    WeftTransportCounts *counts = weft_segment_counts(transport, partition, packet);
    counts->valid_packets++;
    weft_count_payload(counts, bytes, now_ps);
    if (!ends_message)
        return false;
    WeftMessage message = { .created_ps = packet->created_ps,
                            .bytes = packet->message_bytes,
                            .source = packet->source,
                            .destination = packet->destination,
                            .traffic_class = weft_segment_class(packet) };
    if (transport->has_envelopes)
        message.envelope = weft_packet_extra(packet)->envelope;
    return weft_transport_complete(transport, partition, now_ps, &message);
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    WeftTransport *transport = context;
    uint32_t bytes = payload_bytes(transport, packet);
    return weft_segment_accept(transport, partition, now_ps, packet, bytes,
                               completes_message(&transport->ledgers[partition], packet, bytes, 0));
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    WeftLedger *ledger = &((WeftTransport *)context)->ledgers[partition];
    WeftTransportCounts *counts = weft_segment_counts(context, partition, packet);
    counts->lost_packets++;
    counts->last_loss_ps = MAX(counts->last_loss_ps, now_ps);
    counts->forsaken_bytes += payload_bytes(context, packet);
    void *key = weft_pair_key(packet->source, packet->message_number);
    counts->lost_messages +=
        !(GPOINTER_TO_SIZE(g_hash_table_lookup(ledger->partial_bytes, key)) & SPOILED);
    completes_message(ledger, packet, payload_bytes(context, packet), SPOILED);
}

const WeftEndpoints weft_segment_endpoints = { offer, take, receive, lose, .needs_extra = false };
