/* A message that switches combine is one stream over its whole tree. Each host's next message for a
 * tree belongs to the next *round*, which begins when all have given theirs. */
#include "flow/costs.h"
#include "flow/simulation.h"

typedef struct {
    _Alignas(8) uint32_t first; /* parcel */
    uint32_t awaited, stream;
} Round;

typedef struct {
    GHashTable *places; /* of each host among the tree's, from 1 */
    uint64_t *given;    /* messages, by that place */
    uint64_t begun;     /* rounds */
    GArray *gathering;  /* of the rounds after those */
} Combining;

typedef struct WeftCombinings {
    WeftPool rounds;
    GHashTable *by_tree;
} WeftCombinings;

static void free_combining(void *context)
{
    Combining *combining = context;
    g_hash_table_unref(combining->places);
    g_free(combining->given);
    g_array_unref(combining->gathering);
    g_free(combining);
}

WeftCombinings *weft_combinings_new(void)
{
    WeftCombinings *combinings = g_new(WeftCombinings, 1);
    weft_pool_init(&combinings->rounds, sizeof(Round));
    combinings->by_tree = g_hash_table_new_full(NULL, NULL, NULL, free_combining);
    return combinings;
}

void weft_combinings_free(WeftCombinings *combinings)
{
    weft_pool_clear(&combinings->rounds);
    g_hash_table_unref(combinings->by_tree);
    g_free(combinings);
}

/* Walks back towards the sender. A tree that goes up to a root and down again has no one way. */
static bool is_reached(const WeftLinks *links, GHashTable *ways_in, uint32_t host)
{
    uint32_t device = links->fabric->switch_count + host;
    for (guint left = g_hash_table_size(ways_in); left > 0; left--) {
        const uint32_t *port = g_hash_table_lookup(ways_in, GUINT_TO_POINTER(device));
        if (!port || weft_link_is_dead(links, weft_link_of(links, *port)))
            return false;
        device = links->fabric->ports[*port].device;
        if (!weft_is_switch(links->fabric, device))
            return true;
    }
    return false;
}

GArray *weft_tree_reach(const WeftFlows *flows, const WeftFlowTree *tree)
{
    g_autoptr(GHashTable) ways_in = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < tree->port_count; i++)
        g_hash_table_insert(ways_in,
                            GUINT_TO_POINTER(weft_neighbour(flows->links.fabric, tree->ports[i])),
                            &tree->ports[i]);
    GArray *reached = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; !tree->combines && i < tree->host_count; i++)
        if (is_reached(&flows->links, ways_in, tree->hosts[i]))
            g_array_append_val(reached, tree->hosts[i]);
    return reached;
}

const WeftFootprint *weft_route_tree(WeftFlows *flows, uint32_t traffic_class,
                                     const WeftFlowTree *tree)
{
    WeftFootprint *footprint = &flows->footprint;
    weft_footprint_empty(footprint);
    footprint->sent_share = 1;
    weft_footprint_add_tree(footprint, &flows->links, &flows->plan->classes[traffic_class], tree,
                            1);
    if (weft_footprint_meets_dead_link(footprint, &flows->links)) {
        g_autoptr(GArray) reached = weft_tree_reach(flows, tree);
        footprint->lost_share = 1 - (double)reached->len / tree->host_count;
    }
    return footprint;
}

double weft_tree_bytes_per_ps(const WeftFlowTree *tree)
{
    return weft_bytes_per_ps(tree->most_bits_per_s) * (tree->mtu_bytes + tree->overhead_bytes) /
           tree->mtu_bytes;
}

static Round *round_at(const WeftFlows *flows, uint32_t index)
{
    return weft_pool_at(&flows->combinings->rounds, index);
}

static Combining *combining_of(const WeftFlows *flows, const WeftFlowTree *tree)
{
    Combining *combining = g_hash_table_lookup(flows->combinings->by_tree, tree);
    if (combining)
        return combining;
    combining = g_new(Combining, 1);
    *combining = (Combining){ g_hash_table_new(NULL, NULL), g_new0(uint64_t, tree->host_count + 1),
                              .gathering = g_array_new(false, false, sizeof(uint32_t)) };
    for (uint32_t i = 0; i < tree->host_count; i++)
        g_hash_table_insert(combining->places, GUINT_TO_POINTER(tree->hosts[i]),
                            GUINT_TO_POINTER(i + 1));
    g_hash_table_insert(flows->combinings->by_tree, (void *)tree, combining);
    return combining;
}

static uint32_t place_of(const Combining *combining, uint32_t host)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(combining->places, GUINT_TO_POINTER(host)));
}

static uint64_t bytes_of(const WeftFlows *flows, const Round *round)
{
    uint64_t bytes = 0;
    for (uint32_t parcel = round->first; parcel; parcel = weft_parcel_at(flows, parcel)->next)
        bytes = MAX(bytes, weft_parcel_at(flows, parcel)->message.bytes);
    return bytes;
}

static const WeftFootprint *route(void *context, uint32_t index)
{
    const WeftParcel *parcel = weft_parcel_at(context, round_at(context, index)->first);
    return weft_route_tree(context, parcel->message.traffic_class, parcel->tree);
}

/* Each host's own message comes back as the result, or as word that it is over. */
static void answer(WeftFlows *flows, uint32_t index, uint64_t bytes, bool is_lost)
{
    weft_report_sent(flows, index);
    WeftParcel *parcel = weft_parcel_at(flows, index);
    WeftMessage *message = &parcel->message;
    bool receives = place_of(combining_of(flows, parcel->tree), message->source) <=
                    parcel->tree->receiver_count;
    message->destination = message->source;
    message->bytes = receives ? bytes : 0;
    message->envelope.continues |= !receives;
    flows->classes[message->traffic_class].counts.begun_messages += !message->envelope.continues;
    if (is_lost)
        weft_lose(flows, index, 1);
    else
        weft_set_alarm(flows, flows->now_ps + parcel->tree->delay_ps, weft_deliver, index);
}

static void end(void *context, uint32_t index)
{
    WeftFlows *flows = context;
    Round round = *round_at(flows, index);
    const WeftParcel *first = weft_parcel_at(flows, round.first);
    uint64_t bytes = bytes_of(flows, &round);
    double lost_share =
        weft_count_load(flows, first->message.traffic_class, bytes * first->tree->receiver_count,
                        weft_stream_unload(flows->fluid, round.stream));
    weft_stream_stop(flows->fluid, round.stream);
    weft_pool_give_back(&flows->combinings->rounds, index);
    for (uint32_t parcel = round.first, next; parcel; parcel = next) {
        next = weft_parcel_at(flows, parcel)->next;
        answer(flows, parcel, bytes, lost_share > 0);
    }
}

static void begin(WeftFlows *flows, uint32_t index)
{
    static const WeftStreamOwner owner = { route, .end = end };
    Round *round = round_at(flows, index);
    const WeftParcel *first = weft_parcel_at(flows, round->first);
    const WeftFlowTree *tree = first->tree;
    double bytes = (double)bytes_of(flows, round);
    double wire_bytes = weft_wire_bytes(fmax(bytes, 1), tree->mtu_bytes, tree->overhead_bytes);
    WeftStreamTerms terms = { &owner,
                              index,
                              first->message.traffic_class,
                              WEFT_NONE,
                              weft_tree_bytes_per_ps(tree),
                              .run_bytes = bytes };
    round->stream =
        weft_stream_start(flows->fluid, terms, route(flows, index),
                          (WeftLoad){ wire_bytes, bytes * tree->receiver_count / wire_bytes });
}

void weft_join_combining(WeftFlows *flows, uint32_t index)
{
    WeftParcel *parcel = weft_parcel_at(flows, index);
    Combining *combining = combining_of(flows, parcel->tree);
    uint64_t ahead =
        combining->given[place_of(combining, parcel->message.source)]++ - combining->begun;
    if (ahead == combining->gathering->len) {
        uint32_t added = weft_pool_take(&flows->combinings->rounds);
        *round_at(flows, added) = (Round){ .awaited = parcel->tree->host_count };
        g_array_append_val(combining->gathering, added);
    }
    uint32_t own = g_array_index(combining->gathering, uint32_t, ahead);
    Round *round = round_at(flows, own);
    parcel->next = round->first;
    round->first = index;
    if (--round->awaited > 0)
        return;
    g_array_remove_index(combining->gathering, 0);
    combining->begun++;
    begin(flows, own);
}
