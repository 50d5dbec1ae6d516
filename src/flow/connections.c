/* A connection holds the messages of one class from one host to another. The first is a stream's
 * load, and the next takes the stream over if it is ready by then. */
#include "base/pair_key.h"
#include "flow/costs.h"
#include "flow/simulation.h"

typedef struct {
    uint32_t first, last; /* parcels */
    uint32_t stream;      /* once the first is ready */
    WeftJourney journey;
} Connection;

typedef struct WeftConnections {
    WeftPool pool;
    GHashTable *by_ends;
} WeftConnections;

WeftConnections *weft_connections_new(void)
{
    WeftConnections *connections = g_new(WeftConnections, 1);
    weft_pool_init(&connections->pool, sizeof(Connection));
    connections->by_ends = g_hash_table_new(NULL, NULL);
    return connections;
}

void weft_connections_free(WeftConnections *connections)
{
    weft_pool_clear(&connections->pool);
    g_hash_table_unref(connections->by_ends);
    g_free(connections);
}

static Connection *connection_at(const WeftFlows *flows, uint32_t index)
{
    return weft_pool_at(&flows->connections->pool, index);
}

/* GPUs that share a host also share its connections through the fabric. */
static void *key_of(const WeftFlows *flows, const WeftMessage *message)
{
    bool is_own = weft_stays_in_node(flows->plan->nodes, message);
    uint32_t source = is_own ? weft_source_endpoint(message) : message->source;
    return weft_pair_key(message->traffic_class * WEFT_MAX_HOSTS +
                             weft_endpoint_index(source, flows->plan->slot_count),
                         is_own ? weft_destination_endpoint(message) : message->destination);
}

static const WeftFlowClass *class_of(const WeftFlows *flows, const WeftParcel *parcel)
{
    return &flows->plan->classes[parcel->message.traffic_class];
}

static bool is_in_node(const WeftFlows *flows, const WeftParcel *parcel)
{
    return !parcel->tree && weft_stays_in_node(flows->plan->nodes, &parcel->message);
}

static WeftJourney route_parcel(WeftFlows *flows, const WeftParcel *parcel)
{
    const WeftMessage *message = &parcel->message;
    if (parcel->tree) {
        weft_route_tree(flows, message->traffic_class, parcel->tree);
        return (WeftJourney){ .delay_ps = (double)parcel->tree->delay_ps };
    }
    WeftPair pair = { weft_source_endpoint(message), weft_destination_endpoint(message),
                      message->salt, 1 };
    weft_footprint_empty(&flows->footprint);
    weft_route_pair(flows->router, class_of(flows, parcel), pair, &flows->footprint);
    weft_route_acks(flows->router, class_of(flows, parcel), pair, &flows->footprint);
    return weft_footprint_journey(&flows->footprint, &flows->links, class_of(flows, parcel));
}

static const WeftFootprint *route(void *context, uint32_t index)
{
    WeftFlows *flows = context;
    Connection *connection = connection_at(flows, index);
    connection->journey = route_parcel(flows, weft_parcel_at(flows, connection->first));
    return &flows->footprint;
}

static uint32_t receivers_of(const WeftParcel *parcel)
{
    return parcel->tree ? parcel->tree->host_count : 1;
}

static WeftLoad load_of(const WeftFlows *flows, const WeftParcel *parcel)
{
    const WeftFlowClass *class = class_of(flows, parcel);
    double bytes = (double)MAX(parcel->message.bytes, 1);
    double wire_bytes =
        parcel->tree ? weft_wire_bytes(bytes, parcel->tree->mtu_bytes, parcel->tree->overhead_bytes)
        : is_in_node(flows, parcel)
            ? bytes
            : weft_wire_bytes(bytes, class->mtu_bytes, class->overhead_bytes);
    return (WeftLoad){ parcel->message.envelope.is_endless ? (double)INFINITY : wire_bytes,
                       (double)parcel->message.bytes * receivers_of(parcel) / wire_bytes };
}

static void limit_rate(const WeftFlows *flows, const WeftParcel *parcel, double delay_ps,
                       WeftStreamTerms *terms)
{
    if (parcel->tree) {
        terms->most_bytes_per_ps = weft_tree_bytes_per_ps(parcel->tree);
        return;
    }
    uint32_t port = weft_host_port(flows->routed.fabric, parcel->message.source);
    const WeftFlowClass *class = class_of(flows, parcel);
    double by_window = weft_window_bytes_per_ps(class, delay_ps, flows->links.bytes_per_ps[port]);
    terms->most_bytes_per_ps = fmin(weft_bytes_per_ps(class->pair_bits_per_s), by_window);
    terms->window_ps = 1 / by_window;
}

static WeftTime start_ps(const WeftParcel *parcel, WeftJourney journey)
{
    return parcel->ready_ps +
           llround(weft_lead_ps((WeftSendCost){ .trips = parcel->trips }, journey.delay_ps));
}

/* A pattern does not tell how many more it has, so one that is kept waiting stands for plenty. */
static double backlog(void *context, uint32_t index)
{
    const WeftFlows *flows = context;
    const WeftParcel *first = weft_parcel_at(flows, connection_at(flows, index)->first);
    uint32_t held = weft_outbox_of(flows, &first->message)->held;
    if (held && weft_parcel_at(flows, held)->message.destination == first->message.destination)
        return INFINITY;
    double bytes = 0;
    for (uint32_t next = first->next; next; next = weft_parcel_at(flows, next)->next)
        bytes += (double)weft_parcel_at(flows, next)->message.bytes;
    return bytes;
}

static void end(void *context, uint32_t index);
static const WeftStreamOwner owner = { route, end, backlog };

static void open_stream(WeftFlows *flows, uint32_t index)
{
    Connection *connection = connection_at(flows, index);
    const WeftParcel *parcel = weft_parcel_at(flows, connection->first);
    const WeftFootprint *footprint = parcel->ready_ps <= flows->now_ps ? route(flows, index) : NULL;
    WeftTime due_ps = footprint ? start_ps(parcel, connection->journey) : parcel->ready_ps;
    if (due_ps > flows->now_ps) {
        weft_set_alarm(flows, due_ps, open_stream, index);
        return;
    }
    WeftStreamTerms terms = { &owner,    index,    parcel->message.traffic_class,
                              WEFT_NONE, INFINITY, .run_bytes = (double)parcel->message.bytes };
    if (!is_in_node(flows, parcel)) {
        terms.host = parcel->message.source;
        limit_rate(flows, parcel, connection->journey.delay_ps, &terms);
    }
    connection->stream = weft_stream_start(flows->fluid, terms, footprint, load_of(flows, parcel));
}

void weft_send_by_connection(WeftFlows *flows, uint32_t parcel)
{
    WeftConnections *connections = flows->connections;
    const WeftMessage *message = &weft_parcel_at(flows, parcel)->message;
    weft_outbox_of(flows, message)->parcel_count++;
    uint32_t index =
        GPOINTER_TO_UINT(g_hash_table_lookup(connections->by_ends, key_of(flows, message)));
    /* Nothing could follow one that never ends, so it has a connection to itself. */
    bool is_apart = message->envelope.is_endless;
    if (index != WEFT_NO_ITEM && !is_apart) {
        Connection *connection = connection_at(flows, index);
        weft_parcel_at(flows, connection->last)->next = parcel;
        connection->last = parcel;
        return;
    }
    index = weft_pool_take(&connections->pool);
    *connection_at(flows, index) = (Connection){ .first = parcel, .last = parcel };
    if (!is_apart)
        g_hash_table_insert(connections->by_ends, key_of(flows, message), GUINT_TO_POINTER(index));
    weft_outbox_of(flows, message)->connection_count++;
    open_stream(flows, index);
}

static void send_copies(WeftFlows *flows, uint32_t index, WeftTime arrival_ps, bool has_loss)
{
    WeftParcel parcel = *weft_parcel_at(flows, index);
    g_autoptr(GArray) reached = has_loss ? weft_tree_reach(flows, parcel.tree) : NULL;
    const uint32_t *hosts = reached ? (const uint32_t *)(void *)reached->data : parcel.tree->hosts;
    uint32_t count = reached ? reached->len : parcel.tree->host_count;
    if (has_loss)
        weft_lose(flows, index, parcel.tree->host_count - count);
    else
        weft_pool_give_back(&flows->parcels, index);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t copy = weft_pool_take(&flows->parcels);
        parcel.message.destination = hosts[i];
        *weft_parcel_at(flows, copy) = parcel;
        weft_set_alarm(flows, arrival_ps, weft_deliver, copy);
    }
}

static void send_off(WeftFlows *flows, uint32_t index, WeftJourney journey, bool has_loss)
{
    weft_report_sent(flows, index);
    WeftParcel *parcel = weft_parcel_at(flows, index);
    WeftTime arrival_ps = flows->now_ps + llround(journey.delay_ps);
    parcel->hops = (float)journey.hops;
    if (parcel->tree)
        send_copies(flows, index, arrival_ps, has_loss);
    else if (has_loss)
        weft_lose(flows, index, 1);
    else
        weft_set_alarm(flows, arrival_ps, weft_deliver, index);
}

static bool can_take_over(const WeftFlows *flows, const Connection *connection,
                          const WeftParcel *former)
{
    const WeftParcel *next = weft_parcel_at(flows, connection->first);
    return connection->first && next->tree == former->tree &&
           !class_of(flows, next)->draws_by_message &&
           start_ps(next, connection->journey) <= flows->now_ps;
}

static void close_stream(WeftFlows *flows, uint32_t index, const WeftMessage *former)
{
    Connection *connection = connection_at(flows, index);
    weft_stream_stop(flows->fluid, connection->stream);
    if (connection->first) {
        open_stream(flows, index);
        return;
    }
    g_hash_table_remove(flows->connections->by_ends, key_of(flows, former));
    weft_pool_give_back(&flows->connections->pool, index);
    weft_outbox_of(flows, former)->connection_count--;
}

static void end(void *context, uint32_t index)
{
    WeftFlows *flows = context;
    Connection *connection = connection_at(flows, index);
    uint32_t first = connection->first;
    WeftParcel parcel = *weft_parcel_at(flows, first);
    WeftJourney journey = connection->journey;
    double lost_share = weft_count_load(flows, parcel.message.traffic_class,
                                        parcel.message.bytes * receivers_of(&parcel),
                                        weft_stream_unload(flows->fluid, connection->stream));
    connection->first = parcel.next;
    weft_outbox_of(flows, &parcel.message)->parcel_count--;
    if (can_take_over(flows, connection, &parcel))
        weft_stream_reload(flows->fluid, connection->stream,
                           load_of(flows, weft_parcel_at(flows, connection->first)));
    else
        close_stream(flows, index, &parcel.message);
    send_off(flows, first, journey, lost_share > 0);
}

void weft_send_signal(WeftFlows *flows, uint32_t parcel)
{
    WeftJourney journey = route_parcel(flows, weft_parcel_at(flows, parcel));
    send_off(flows, parcel, journey, flows->footprint.lost_share > 0);
}
