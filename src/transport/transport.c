#include "config/declaring.h"
#include "transport/node_mail.h"
#include "transport/rota.h"
#include "transport/segments.h"
#include "transport/window/window.h"

#include <string.h>

enum {
    MOST_PIECE_PACKETS = 16,
};

static WEFT_CHOICES(timer_at, "per-packet", "periodic", "backoff");

const WeftSetting weft_transport_settings[] = {
    { "packet.mtu", WEFT_SETTING_SIZE, "4KiB", 1, 1 << 20, .help = "largest payload of a packet" },
    { "transport.window", WEFT_SETTING_COUNT, "0", 0, 1 << 16,
      .help = "packets that a host may have unacknowledged; 0: no ACKs and no resends" },
    { "transport.ack_size", WEFT_SETTING_SIZE, "32B", 1, 1 << 20,
      .needs = "transport.window above 0", .help = "size of an ACK" },
    { "transport.timeout", WEFT_SETTING_TIME, "1ms", 1, 1e15, .needs = "transport.window above 0",
      .help = "time after which an unacknowledged packet is resent" },
    { "transport.timer", WEFT_SETTING_CHOICE, "per-packet", .choices = timer_at,
      .needs = "transport.window above 0",
      .help = "a timer for each packet, or one for each host that resends all it has open; "
              "backoff: that one, ever less often for a packet that keeps failing" },
    { "transport.retries", WEFT_SETTING_COUNT, "1000", 0, 1e6, .needs = "transport.window above 0",
      .help = "resends after which a packet is given up" },
    { 0 },
};

WeftTransportParameters weft_transport_parameters(const WeftSettings *settings)
{
    WeftTransportParameters parameters = {
        .class_count = 1,
        .mtu_bytes = (uint32_t)weft_settings_bytes(settings, "packet.mtu"),
        .host_delay_ps = weft_settings_time_ps(settings, "host.delay"),
        .window_packets = (uint32_t)weft_settings_count(settings, "transport.window"),
        .ack_bytes = (uint32_t)weft_settings_bytes(settings, "transport.ack_size"),
        .timer = (WeftTimer)weft_settings_choice(settings, "transport.timer"),
        .timeout_ps = weft_settings_time_ps(settings, "transport.timeout"),
        .retries = (uint32_t)weft_settings_count(settings, "transport.retries"),
        .seed = weft_settings_count(settings, "run.seed"),
    };
    for (size_t i = 0; i < WEFT_MAX_CLASSES; i++)
        parameters.costs[i].packets_to_an_ack = parameters.window_packets ? 1 : 0;
    return parameters;
}

WeftCarriage weft_transport_carriage(const WeftTransportParameters *parameters,
                                     uint32_t traffic_class)
{
    /* Where each message may bring an acknowledgement, pieces of one packet would bring too many.
     */
    bool acknowledges_messages =
        !parameters->window_packets && parameters->costs[traffic_class].packets_to_an_ack > 0;
    uint64_t piece_packets = acknowledges_messages ? MOST_PIECE_PACKETS : 1;
    return (WeftCarriage){ .grain_bytes = parameters->mtu_bytes,
                           .piece_bytes = piece_packets * parameters->mtu_bytes,
                           .host_delay_ps = parameters->host_delay_ps,
                           .nodes = parameters->nodes };
}

double weft_transport_host_bytes(const WeftTransportParameters *parameters)
{
    return (double)(parameters->class_count * sizeof(WeftSender)) +
           weft_window_bytes(parameters->window_packets);
}

static size_t rota_count(const WeftTransport *transport)
{
    size_t senders = (size_t)transport->host_count * transport->parameters.class_count;
    return transport->interleaved_classes ? senders * (transport->parameters.nodes ? 2 : 1) : 0;
}

WeftTransport *weft_transport_new(const WeftTransportParameters *parameters, uint32_t host_count,
                                  uint32_t partition_count, const WeftMessageSource *sources)
{
    WeftTransport *transport = g_new(WeftTransport, 1);
    *transport = (WeftTransport){
        .parameters = *parameters,
        .partition_count = partition_count,
        .host_count = host_count,
        .senders = weft_array_new(host_count, parameters->class_count * sizeof(WeftSender)),
        .ledgers = weft_array_new(partition_count, sizeof(WeftLedger)),
        .windows = parameters->window_packets
                       ? weft_windows_new(parameters, host_count, partition_count)
                       : NULL,
    };
    memcpy(transport->sources, sources, parameters->class_count * sizeof *sources);
    for (uint32_t i = 0; i < parameters->class_count; i++) {
        transport->has_envelopes |= sources[i].has_envelopes;
        if (sources[i].interleaved_bytes > parameters->mtu_bytes)
            transport->interleaved_classes |= 1u << i;
    }
    if (transport->interleaved_classes)
        transport->rotas = weft_array_new(rota_count(transport), sizeof(WeftRota));
    for (uint32_t i = 0; i < partition_count; i++) {
        transport->ledgers[i].classes =
            weft_array_new(parameters->class_count, sizeof(WeftClassAccounts));
        transport->ledgers[i].partial_bytes = g_hash_table_new(NULL, NULL);
    }
    return transport;
}

void weft_transport_free(WeftTransport *transport)
{
    for (uint32_t i = 0; i < transport->partition_count; i++) {
        g_hash_table_unref(transport->ledgers[i].partial_bytes);
        g_aligned_free(transport->ledgers[i].classes);
    }
    for (size_t i = 0; i < rota_count(transport); i++)
        weft_rota_clear(&transport->rotas[i]);
    g_aligned_free(transport->rotas);
    g_clear_pointer(&transport->windows, weft_windows_free);
    g_aligned_free(transport->ledgers);
    g_aligned_free(transport->senders);
    g_aligned_free(transport->node_senders);
    g_free(transport);
}

static void foresee(void *context, uint32_t host)
{
    const WeftTransport *transport = context;
    uint32_t class_count = transport->parameters.class_count;
    for (uint32_t i = 0; i < class_count; i++) {
        weft_prefetch(&transport->senders[(size_t)host * class_count + i], sizeof(WeftSender));
        if (transport->sources[i].foresee)
            transport->sources[i].foresee(transport->sources[i].context, host);
    }
}

static void foresee_visits(void *context, const WeftHostCall *calls, size_t count)
{
    const WeftTransport *transport = context;
    WeftVisit visits[WEFT_LOOKAHEAD_EVENTS];
    for (size_t i = 0; i < count; i++) {
        const WeftPacket *packet = calls[i].packet;
        visits[i] =
            (WeftVisit){ calls[i].host, packet ? &weft_packet_extra(packet)->envelope : NULL };
        __builtin_prefetch(visits[i].envelope);
        weft_prefetch(&transport->senders[calls[i].host], sizeof(WeftSender));
    }
    transport->sources->foresee_visits(transport->sources->context, visits, count);
}

WeftEndpoints weft_transport_endpoints(WeftTransport *transport)
{
    WeftEndpoints endpoints = transport->windows ? weft_window_endpoints : weft_segment_endpoints;
    endpoints.context = transport;
    endpoints.foresee = foresee;
    /* Otherwise some packets have no envelope of that source's. */
    if (transport->sources->foresee_visits && transport->parameters.class_count == 1 &&
        !transport->windows)
        endpoints.foresee_visits = foresee_visits;
    endpoints.needs_extra |= transport->has_envelopes;
    return endpoints;
}

void weft_transport_occupy(WeftTransport *transport, WeftNetwork *network)
{
    transport->world = weft_network_world(network);
    for (uint32_t host = 0; transport->windows && host < transport->host_count; host++)
        if (weft_network_holds_host(network, host))
            weft_window_open(transport, host);
    if (transport->parameters.nodes)
        weft_node_mail_open(transport, network);
}

static void merge_counts(void *sum, const void *counts)
{
    weft_transport_counts_add(sum, counts, 1);
}

WeftTransportCounts weft_transport_counts_of(const WeftTransport *transport, uint32_t traffic_class)
{
    WeftTransportCounts sum = { 0 };
    for (uint32_t i = 0; i < transport->partition_count; i++)
        weft_transport_counts_add(&sum, &transport->ledgers[i].classes[traffic_class].counts, 1);
    weft_world_merge(transport->world, &sum, sizeof sum, merge_counts);
    /* A sender counts what it sends once. */
    uint64_t receivers = 1 + (uint64_t)transport->sources[traffic_class].more_receivers;
    sum.begun_messages *= receivers;
    sum.sent_bytes *= receivers;
    return sum;
}

WeftTransportCounts weft_transport_counts(const WeftTransport *transport)
{
    WeftTransportCounts sum = { 0 };
    for (uint32_t i = 0; i < transport->parameters.class_count; i++) {
        WeftTransportCounts counts = weft_transport_counts_of(transport, i);
        weft_transport_counts_add(&sum, &counts, 1);
    }
    return sum;
}

WeftBacklog weft_transport_backlog(const WeftTransport *transport, uint32_t host,
                                   uint32_t traffic_class, WeftTime now_ps)
{
    const WeftSender *sender =
        &transport->senders[(size_t)host * transport->parameters.class_count + traffic_class];
    const WeftRota *rota = weft_rota_of(transport, host, traffic_class);
    const WeftRota *in_node = weft_node_rota_of(transport, host, traffic_class);
    uint64_t begun_bytes = (rota ? rota->unsent_bytes : 0) + (in_node ? in_node->unsent_bytes : 0);
    if (sender->unsent_bytes == 0 || sender->message.created_ps >= now_ps)
        return (WeftBacklog){ .unsent_bytes = begun_bytes };
    return (WeftBacklog){ now_ps - sender->message.created_ps, begun_bytes + sender->unsent_bytes };
}

bool weft_no_message(void *context G_GNUC_UNUSED, uint32_t host G_GNUC_UNUSED,
                     WeftMessage *message G_GNUC_UNUSED)
{
    return false;
}

void weft_transport_silence(WeftTransport *transport, uint32_t traffic_class)
{
    transport->sources[traffic_class].next = weft_no_message;
}

WeftTime weft_transport_latest_message_ps(const WeftTransport *transport, uint32_t traffic_class)
{
    WeftTime latest_ps = 0;
    for (size_t host = 0; host < transport->host_count; host++) {
        const WeftSender *sender =
            &transport->senders[host * transport->parameters.class_count + traffic_class];
        if (sender->unsent_bytes > 0)
            latest_ps = MAX(latest_ps, sender->message.created_ps);
    }
    return weft_world_maximum(transport->world, latest_ps);
}

static void move_tally(WeftTally *to, WeftTally *from)
{
    weft_tally_merge(to, from);
    memset(from, 0, sizeof *from);
}

static void merge_tally(void *tally, const void *other)
{
    weft_tally_merge(tally, other);
}

void weft_transport_take_times(WeftTransport *transport, uint32_t traffic_class,
                               WeftTally *latencies, WeftTally *responses)
{
    for (uint32_t i = 0; i < transport->partition_count; i++) {
        move_tally(latencies, &transport->ledgers[i].classes[traffic_class].latencies);
        move_tally(responses, &transport->ledgers[i].classes[traffic_class].responses);
    }
    weft_world_merge(transport->world, latencies, sizeof *latencies, merge_tally);
    weft_world_merge(transport->world, responses, sizeof *responses, merge_tally);
}
