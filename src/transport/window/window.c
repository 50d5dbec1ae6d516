#include "transport/window/window.h"

#include "base/random.h"
#include "transport/messages.h"
#include "transport/segments.h"
#include "transport/window/receipts.h"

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

typedef struct {
    uint32_t next;
    uint32_t destination, salt, message_number;
    uint64_t sequence;
    WeftTime created_ps;
} PendingAck;

/* What the receivers of one partition keep. */
typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) WeftPool acks;
    GHashTable *receipts; /* by pair of hosts */
    GHashTable *begun;    /* by pair of hosts, a GQueue of messages in partial_bytes */
} Receivers;

struct WeftWindows {
    uint32_t size, partition_count;
    uint64_t slot_count; /* of all hosts */
    Window *hosts;
    Slot *slots; /* `size` for each host, and then one that anchors its ring */
    Receivers *receivers;
};

static Slot *slots_of(const WeftWindows *windows, uint32_t host)
{
    return &windows->slots[(size_t)host * (windows->size + 1)];
}

double weft_window_bytes(uint32_t window_packets)
{
    return (double)(sizeof(Window) + (window_packets + 1) * sizeof(Slot));
}

WeftWindows *weft_windows_new(const WeftTransportParameters *parameters, uint32_t host_count,
                              uint32_t partition_count)
{
    WeftWindows *windows = g_new(WeftWindows, 1);
    uint32_t size = parameters->window_packets;
    *windows = (WeftWindows){ size,
                              partition_count,
                              (uint64_t)size * host_count,
                              weft_array_new(host_count, sizeof(Window)),
                              weft_array_new(host_count, (size + 1) * sizeof(Slot)),
                              weft_array_new(partition_count, sizeof(Receivers)) };
    for (uint32_t i = 0; i < partition_count; i++) {
        Receivers *receivers = &windows->receivers[i];
        weft_pool_init(&receivers->acks, sizeof(PendingAck));
        receivers->receipts = weft_receipts_new();
        receivers->begun = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    }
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
    for (uint32_t i = 0; i < windows->partition_count; i++) {
        weft_pool_clear(&windows->receivers[i].acks);
        g_hash_table_unref(windows->receivers[i].receipts);
        g_hash_table_unref(windows->receivers[i].begun);
    }
    g_aligned_free(windows->receivers);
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
        WeftTransportCounts *counts = weft_segment_counts(transport, partition, &slot->packet);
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

static void take_ack(const WeftTransport *transport, uint32_t partition, uint32_t host,
                     WeftPacket *packet)
{
    Window *window = &transport->windows->hosts[host];
    WeftPool *acks = &transport->windows->receivers[partition].acks;
    uint32_t index = window->first_ack;
    const PendingAck *ack = weft_pool_at(acks, index);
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
    weft_pool_give_back(acks, index);
    weft_segment_counts(transport, partition, packet)->acks++;
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    const WeftTransport *transport = context;
    const WeftWindows *windows = transport->windows;
    Window *window = &windows->hosts[host];
    if (window->ack_count > 0) {
        take_ack(transport, partition, host, packet);
        return;
    }
    Slot *slot = most_urgent(windows, host);
    if (slot->deadline_ps <= now_ps) {
        stop_timer(windows, host, slot);
        slot->resends++;
        if (!transport->parameters.keeps_to_paths)
            slot->packet.salt = weft_random_vary(slot->packet.salt, slot->resends);
        weft_segment_counts(transport, partition, &slot->packet)->resent_packets++;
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
    *(PendingAck *)weft_pool_at(acks, index) =
        (PendingAck){ .destination = packet->source,
                      .message_number = packet->message_number,
                      .salt = weft_random_vary(packet->salt, 0),
                      .sequence = weft_packet_extra(packet)->sequence,
                      .created_ps = now_ps };
    if (window->ack_count++ == 0)
        window->first_ack = index;
    else
        ((PendingAck *)weft_pool_at(acks, window->last_ack))->next = index;
    window->last_ack = index;
}

/* A message in a pair's queue: its number, and the low half of some packet's sequence number. */
static void *sighting_of(const WeftPacket *packet)
{
    return GSIZE_TO_POINTER(weft_packet_extra(packet)->sequence << 32 | packet->message_number);
}

static uint32_t sighted_number(const GList *link)
{
    return (uint32_t)GPOINTER_TO_SIZE(link->data);
}

static int32_t packets_since(const GList *link, const WeftPacket *packet)
{
    return (int32_t)(weft_packet_extra(packet)->sequence - (GPOINTER_TO_SIZE(link->data) >> 32));
}

/* Notes a packet's message, and forgets what has arrived of those of its class between the same
 * hosts whose packets all lie a window or more behind it. */
static void forget_old_messages(GHashTable *queues, GHashTable *partial_bytes,
                                const WeftPacket *packet, uint32_t window_packets)
{
    if (packet->bytes == packet->message_bytes)
        return;
    void *pair = weft_pair_key(packet->source,
                               packet->destination << WEFT_CLASS_BITS | weft_segment_class(packet));
    GQueue *begun = g_hash_table_lookup(queues, pair);
    if (!begun) {
        begun = g_queue_new();
        g_hash_table_insert(queues, pair, begun);
    }
    GList *before = begun->tail;
    while (before && (int32_t)(packet->message_number - sighted_number(before)) < 0)
        before = before->prev;
    if (!before || sighted_number(before) != packet->message_number)
        g_queue_insert_after(begun, before, sighting_of(packet));
    /* All of a message is sent before any of the next to the same host. */
    while (begun->length > 1 &&
           packets_since(begun->head->next, packet) >= (int32_t)window_packets) {
        g_hash_table_remove(partial_bytes,
                            weft_pair_key(packet->source, sighted_number(begun->head)));
        g_queue_pop_head(begun);
    }
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    WeftTransport *transport = context;
    if (weft_packet_extra(packet)->is_ack) {
        receive_ack(transport, partition, now_ps, packet);
        return true;
    }
    Window *window = &transport->windows->hosts[packet->destination];
    Receivers *receivers = &transport->windows->receivers[partition];
    bool is_new =
        weft_receipts_add(receivers->receipts, weft_pair_key(packet->source, packet->destination),
                          transport->windows->size, weft_packet_extra(packet)->sequence);
    if (is_new) {
        /* A message a window or more behind is whole, or has had a packet given up. */
        forget_old_messages(receivers->begun, transport->ledgers[partition].partial_bytes, packet,
                            transport->windows->size);
        weft_segment_endpoints.receive(context, partition, now_ps, packet);
    } else {
        weft_segment_counts(transport, partition, packet)->duplicate_packets++;
    }
    if (window->ack_count < SPARE_ACKS + (is_new ? transport->windows->slot_count : 0))
        queue_ack(window, &receivers->acks, now_ps, packet);
    return true;
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    WeftTransportCounts *counts = weft_segment_counts(context, partition, packet);
    counts->lost_packets += !weft_packet_extra(packet)->is_ack;
    counts->last_loss_ps = MAX(counts->last_loss_ps, now_ps);
}

const WeftEndpoints weft_window_endpoints = { offer, take, receive, lose, .needs_extra = true };
