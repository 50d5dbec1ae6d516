#include "transport/window.h"

#include "base/random.h"
#include "transport/messages.h"
#include "transport/receipts.h"
#include "transport/segments.h"

enum {
    /* A host that cannot get its ACKs out stops answering duplicates, or they would pile up. It
     * stops answering new packets too, once it owes more than all senders can be waiting for. */
    SPARE_ACKS = 1024,
    /* Bit errors seldom take a packet so many times, so more mean congestion. */
    RESENDS_BEFORE_BACKOFF = 2,
    MOST_DOUBLINGS = 6,
};

/* A packet that awaits its ACK. Those of one host form a ring in the order of their deadlines. */
typedef struct {
    WeftPacket packet;
    uint64_t sequence;
    WeftTime first_sent_ps, deadline_ps;
    WeftEnvelope envelope;
    uint32_t resends;
    uint32_t earlier, later;
    bool is_open;
} Slot;

typedef struct {
    uint64_t oldest_open, next_sequence;
    WeftTime phase_ps; /* of a periodic timer */
    uint32_t first_ack, last_ack, ack_count;
} Window;

struct WeftWindows {
    uint32_t size;
    uint64_t slot_count; /* of all hosts */
    Window *hosts;
    Slot *slots; /* `size` for each host, and then one that anchors its ring */
};

static Slot *slots_of(const WeftWindows *windows, uint32_t host)
{
    return &windows->slots[(size_t)host * (windows->size + 1)];
}

double weft_window_bytes(uint32_t window_packets)
{
    return (double)(sizeof(Window) + (window_packets + 1) * sizeof(Slot));
}

WeftWindows *weft_windows_new(const WeftTransportParameters *parameters, uint32_t host_count)
{
    WeftWindows *windows = g_new(WeftWindows, 1);
    uint32_t size = parameters->window_packets;
    *windows = (WeftWindows){ size, (uint64_t)size * host_count,
                              weft_array_new(host_count, sizeof(Window)),
                              weft_array_new(host_count, (size + 1) * sizeof(Slot)) };
    return windows;
}

void weft_window_open(const WeftTransport *transport, uint32_t host)
{
    const WeftWindows *windows = transport->windows;
    WeftDraw draw = weft_draw(transport->parameters.seed, host, WEFT_DRAW_TIMER_PHASE, 0);
    windows->hosts[host].phase_ps =
        (WeftTime)(weft_random_share(draw.words[0]) * (double)transport->parameters.timeout_ps);
    slots_of(windows, host)[windows->size] =
        (Slot){ .deadline_ps = WEFT_NEVER, .earlier = windows->size, .later = windows->size };
}

void weft_windows_free(WeftWindows *windows)
{
    g_aligned_free(windows->hosts);
    g_aligned_free(windows->slots);
    g_free(windows);
}

/* The anchor, whose deadline never comes, if nothing awaits an ACK. */
static Slot *most_urgent(const WeftWindows *windows, uint32_t host)
{
    Slot *slots = slots_of(windows, host);
    return &slots[slots[windows->size].later];
}

static void stop_timer(const WeftWindows *windows, uint32_t host, const Slot *slot)
{
    Slot *slots = slots_of(windows, host);
    slots[slot->earlier].later = slot->later;
    slots[slot->later].earlier = slot->earlier;
}

/* Drawn, or the packets that were lost together would return together. */
static WeftTime ticks_to_skip(const Slot *slot)
{
    if (slot->resends <= RESENDS_BEFORE_BACKOFF)
        return 0;
    uint32_t doublings = MIN(slot->resends - RESENDS_BEFORE_BACKOFF, MOST_DOUBLINGS);
    return weft_random_below(weft_random_vary(slot->packet.salt, (uint32_t)slot->sequence),
                             2u << doublings);
}

static void start_timer(const WeftTransport *transport, uint32_t host, Slot *slot, WeftTime now_ps)
{
    const WeftWindows *windows = transport->windows;
    WeftTime timeout_ps = transport->parameters.timeout_ps;
    slot->deadline_ps = now_ps + timeout_ps;
    if (transport->parameters.timer != WEFT_TIMER_PER_PACKET)
        slot->deadline_ps -= (now_ps + windows->hosts[host].phase_ps) % timeout_ps;
    if (transport->parameters.timer == WEFT_TIMER_BACKOFF)
        slot->deadline_ps += ticks_to_skip(slot) * timeout_ps;
    Slot *slots = slots_of(windows, host);
    slot->earlier = slots[windows->size].earlier;
    while (slot->earlier != windows->size && slots[slot->earlier].deadline_ps > slot->deadline_ps)
        slot->earlier = slots[slot->earlier].earlier;
    slot->later = slots[slot->earlier].later;
    slots[slot->earlier].later = slots[slot->later].earlier = (uint32_t)(slot - slots);
}

static void close_slot(const WeftWindows *windows, uint32_t host, Slot *slot)
{
    Window *window = &windows->hosts[host];
    stop_timer(windows, host, slot);
    slot->is_open = false;
    while (window->oldest_open < window->next_sequence &&
           !slots_of(windows, host)[window->oldest_open % windows->size].is_open)
        window->oldest_open++;
}

static void abandon_hopeless(const WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                             uint32_t host)
{
    for (Slot *slot; (slot = most_urgent(transport->windows, host))->deadline_ps <= now_ps &&
                     slot->resends == transport->parameters.retries;) {
        WeftTransportCounts *counts =
            weft_segment_counts(&transport->zones[partition], &slot->packet);
        counts->abandoned_packets++;
        counts->untraced_losses++;
        counts->forsaken_bytes += slot->packet.bytes;
        close_slot(transport->windows, host, slot);
    }
}

/* ACKs go first, then resends, then new packets. */
static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const WeftTransport *transport = context;
    const Window *window = &transport->windows->hosts[host];
    if (window->ack_count > 0)
        return (WeftOffer){ .ready_ps = now_ps, .bytes = transport->parameters.ack_bytes };
    abandon_hopeless(transport, partition, now_ps, host);
    const Slot *urgent = most_urgent(transport->windows, host);
    WeftOffer resend = { .ready_ps = urgent->deadline_ps, .bytes = urgent->packet.bytes };
    WeftOffer fresh = weft_segment_endpoints.offer(context, partition, now_ps, host, lanes);
    bool is_full = window->next_sequence - window->oldest_open == transport->windows->size;
    return is_full || resend.ready_ps <= MAX(now_ps, fresh.ready_ps) ? resend : fresh;
}

static void take_ack(const WeftTransport *transport, WeftTransportZone *zone, uint32_t host,
                     WeftPacket *packet)
{
    Window *window = &transport->windows->hosts[host];
    uint32_t index = window->first_ack;
    const WeftPendingAck *ack = weft_pool_at(&zone->acks, index);
    *packet = (WeftPacket){ .created_ps = ack->created_ps,
                            .message_number = ack->message_number,
                            .source = host,
                            .destination = ack->destination,
                            .bytes = transport->parameters.ack_bytes,
                            .salt = ack->salt };
    weft_packet_extra(packet)->sequence = ack->sequence;
    weft_packet_extra(packet)->is_ack = true;
    window->first_ack = ack->next;
    window->ack_count--;
    weft_pool_give_back(&zone->acks, index);
    weft_segment_counts(zone, packet)->acks++;
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    const WeftTransport *transport = context;
    const WeftWindows *windows = transport->windows;
    Window *window = &windows->hosts[host];
    if (window->ack_count > 0) {
        take_ack(transport, &transport->zones[partition], host, packet);
        return;
    }
    Slot *slot = most_urgent(windows, host);
    if (slot->deadline_ps <= now_ps) {
        stop_timer(windows, host, slot);
        slot->packet.salt = weft_random_vary(slot->packet.salt, ++slot->resends);
        weft_segment_counts(&transport->zones[partition], &slot->packet)->resent_packets++;
    } else {
        slot = &slots_of(windows, host)[window->next_sequence % windows->size];
        *slot =
            (Slot){ .sequence = window->next_sequence++, .first_sent_ps = now_ps, .is_open = true };
        weft_segment_endpoints.take(context, partition, now_ps, host, packet);
        slot->packet = *packet;
        slot->envelope = weft_packet_extra(packet)->envelope;
    }
    start_timer(transport, host, slot, now_ps);
    *packet = slot->packet;
    weft_packet_extra(packet)->sequence = slot->sequence;
    weft_packet_extra(packet)->envelope = slot->envelope;
}

static void receive_ack(WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                        const WeftPacket *packet)
{
    uint64_t sequence = weft_packet_extra(packet)->sequence;
    Slot *slot =
        &slots_of(transport->windows, packet->destination)[sequence % transport->windows->size];
    if (!slot->is_open || slot->sequence != sequence)
        return;
    weft_transport_respond(transport, partition, weft_segment_class(packet),
                           now_ps - slot->first_sent_ps);
    close_slot(transport->windows, packet->destination, slot);
}

static void queue_ack(Window *window, WeftPool *acks, WeftTime now_ps, const WeftPacket *packet)
{
    uint32_t index = weft_pool_take(acks);
    *(WeftPendingAck *)weft_pool_at(acks, index) =
        (WeftPendingAck){ .destination = packet->source,
                          .message_number = packet->message_number,
                          .salt = weft_random_vary(packet->salt, 0),
                          .sequence = weft_packet_extra(packet)->sequence,
                          .created_ps = now_ps };
    if (window->ack_count++ == 0)
        window->first_ack = index;
    else
        ((WeftPendingAck *)weft_pool_at(acks, window->last_ack))->next = index;
    window->last_ack = index;
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    WeftTransport *transport = context;
    WeftTransportZone *zone = &transport->zones[partition];
    if (weft_packet_extra(packet)->is_ack) {
        receive_ack(transport, partition, now_ps, packet);
        return true;
    }
    Window *window = &transport->windows->hosts[packet->destination];
    bool is_new =
        weft_receipts_add(zone->receipts, weft_pair_key(packet->source, packet->destination),
                          transport->windows->size, weft_packet_extra(packet)->sequence);
    if (is_new) {
        /* A message a window or more behind is whole, or has had a packet given up. */
        weft_forget_old_messages(zone, packet, transport->windows->size);
        weft_segment_endpoints.receive(context, partition, now_ps, packet);
    } else {
        weft_segment_counts(zone, packet)->duplicate_packets++;
    }
    if (window->ack_count < SPARE_ACKS + (is_new ? transport->windows->slot_count : 0))
        queue_ack(window, &zone->acks, now_ps, packet);
    return true;
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    WeftTransportCounts *counts =
        weft_segment_counts(&((WeftTransport *)context)->zones[partition], packet);
    counts->lost_packets += !weft_packet_extra(packet)->is_ack;
    counts->last_loss_ps = MAX(counts->last_loss_ps, now_ps);
}

const WeftEndpoints weft_window_endpoints = { offer, take, receive, lose, .needs_extra = true };
