#include "routing/analysis/dependencies.h"

enum {
    STEPS_TO_SHORTEN = 20 * 1000 * 1000,
};

/* Channels are numbered port * lanes + lane. A channel's edges are a row of bits, one for each
 * channel that leaves the switch at its far end. */
struct WeftDependencies {
    const WeftFabric *fabric;
    uint32_t lane_count, channel_count, bubble_lanes;
    size_t *first_word; /* for each channel, and one past the last */
    uint64_t *words;
};

static size_t row_words(const WeftRouting *routing, uint32_t port)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t next = weft_neighbour(fabric, port);
    if (!weft_is_switch(fabric, fabric->ports[port].device) || !weft_is_switch(fabric, next))
        return 0;
    return (weft_radix(fabric, next) * routing->lane_count + 63) / 64;
}

double weft_dependencies_bytes(const WeftRouting *routing)
{
    /* Its start, and the search's three numbers, take three more words. */
    double words = 0;
    for (uint32_t port = 0; port < routing->fabric->port_count; port++)
        words += (double)row_words(routing, port) + 3;
    return words * routing->lane_count * sizeof(uint64_t);
}

WeftDependencies *weft_dependencies_new(const WeftRouting *routing)
{
    WeftDependencies *graph = g_new(WeftDependencies, 1);
    uint32_t count = routing->fabric->port_count * routing->lane_count;
    *graph = (WeftDependencies){ routing->fabric,
                                 routing->lane_count,
                                 count,
                                 routing->bubble_lanes,
                                 g_new0(size_t, (size_t)count + 1),
                                 NULL };
    for (uint32_t channel = 0; channel < count; channel++)
        graph->first_word[channel + 1] =
            graph->first_word[channel] + row_words(routing, channel / routing->lane_count);
    graph->words = g_new0(uint64_t, graph->first_word[count]);
    return graph;
}

void weft_dependencies_free(WeftDependencies *graph)
{
    g_free(graph->first_word);
    g_free(graph->words);
    g_free(graph);
}

void weft_dependencies_add(WeftDependencies *graph, WeftChannel held, WeftHop wanted)
{
    uint32_t bit = wanted.port * graph->lane_count + wanted.lane;
    graph->words[graph->first_word[held.port * graph->lane_count + held.lane] + bit / 64] |=
        UINT64_C(1) << bit % 64;
}

/* Steps through a channel's successors. *bit starts at 0. WEFT_NONE after the last. */
static uint32_t next_successor(const WeftDependencies *graph, uint32_t channel, uint32_t *bit)
{
    const uint64_t *row = &graph->words[graph->first_word[channel]];
    for (size_t words = graph->first_word[channel + 1] - graph->first_word[channel];
         *bit / 64 < words; *bit += 64 - *bit % 64) {
        uint64_t rest = row[*bit / 64] >> *bit % 64;
        if (!rest)
            continue;
        *bit += (uint32_t)__builtin_ctzll(rest) + 1;
        uint32_t at = weft_neighbour(graph->fabric, channel / graph->lane_count);
        return graph->fabric->first_port[at] * graph->lane_count + *bit - 1;
    }
    return WEFT_NONE;
}

static bool stays_on_ring(const WeftDependencies *graph, uint32_t channel, uint32_t next)
{
    const WeftFabric *fabric = graph->fabric;
    uint32_t lane = channel % graph->lane_count;
    return graph->bubble_lanes >> lane & 1 && next % graph->lane_count == lane &&
           weft_goes_straight(
               weft_local_port(fabric, fabric->ports[channel / graph->lane_count].peer),
               weft_local_port(fabric, next / graph->lane_count));
}

static uint32_t next_on_ring(const WeftDependencies *graph, uint32_t channel)
{
    uint32_t next, bit = 0;
    do
        next = next_successor(graph, channel, &bit);
    while (next != WEFT_NONE && !stays_on_ring(graph, channel, next));
    return next;
}

/* A ring with a bubble is stuck only if a way out of it is. So the search enters each closed ring
 * at one channel, its gate, and never comes round to that again. Any other channel is its own gate.
 */
static uint32_t *find_gates(const WeftDependencies *graph)
{
    uint32_t *gates = g_new(uint32_t, graph->channel_count);
    for (uint32_t channel = 0; channel < graph->channel_count; channel++)
        gates[channel] = WEFT_NONE;
    for (uint32_t first = 0; first < graph->channel_count; first++) {
        if (gates[first] != WEFT_NONE)
            continue;
        uint32_t at = first;
        for (; at != WEFT_NONE && gates[at] == WEFT_NONE; at = next_on_ring(graph, at))
            gates[at] = at;
        if (at == first)
            while ((at = next_on_ring(graph, at)) != first)
                gates[at] = first;
    }
    return gates;
}

static uint32_t next_through_gates(const WeftDependencies *graph, const uint32_t *gates,
                                   uint32_t channel, uint32_t *bit)
{
    for (uint32_t next; (next = next_successor(graph, channel, bit)) != WEFT_NONE;) {
        if (!stays_on_ring(graph, channel, next))
            return gates[next];
        if (next != gates[channel])
            return next;
    }
    return WEFT_NONE;
}

/* Depth first, with a stack of its own, since a path may be as long as the fabric is large. */
static uint32_t find_channel_on_a_cycle(const WeftDependencies *graph)
{
    enum {
        UNSEEN,
        ON_PATH,
        DONE
    };
    g_autofree uint8_t *marks = g_new0(uint8_t, graph->channel_count);
    g_autofree uint32_t *bits = g_new0(uint32_t, graph->channel_count);
    g_autofree uint32_t *path = g_new0(uint32_t, graph->channel_count);
    g_autofree uint32_t *gates = find_gates(graph);
    for (uint32_t root = 0; root < graph->channel_count; root++) {
        path[0] = root;
        for (uint32_t depth = marks[root] == UNSEEN; depth > 0;) {
            uint32_t channel = path[depth - 1];
            uint32_t next = next_through_gates(graph, gates, channel, &bits[channel]);
            marks[channel] = next == WEFT_NONE ? DONE : ON_PATH;
            if (next == WEFT_NONE)
                depth--;
            else if (marks[next] == ON_PATH)
                return next;
            else if (marks[next] == UNSEEN)
                path[depth++] = next;
        }
    }
    return WEFT_NONE;
}

typedef struct {
    const WeftDependencies *graph;
    uint32_t *queue, *came_from; /* WEFT_NONE where the search has not been */
    GArray *shortest;
    uint64_t steps;
} Search;

static void keep_cycle(Search *search, uint32_t last, uint32_t length)
{
    uint32_t lane_count = search->graph->lane_count;
    g_array_set_size(search->shortest, length);
    for (uint32_t channel = last; length > 0; channel = search->came_from[channel])
        g_array_index(search->shortest, WeftChannel, --length) =
            (WeftChannel){ channel / lane_count, channel % lane_count };
}

static bool can_improve(const Search *search, uint32_t length)
{
    return search->shortest->len == 0 || length < search->shortest->len;
}

/* Breadth first from a channel back to itself, by a first step that no bubble protects. */
static void seek_shorter_cycle(Search *search, uint32_t start)
{
    uint32_t head = 0, tail = 1, level_end = 1, length = 1;
    search->queue[0] = search->came_from[start] = start;
    for (; head < tail && can_improve(search, length); head++) {
        uint32_t channel = search->queue[head], bit = 0;
        for (uint32_t next; (next = next_successor(search->graph, channel, &bit)) != WEFT_NONE;) {
            search->steps++;
            if (head == 0 && stays_on_ring(search->graph, channel, next))
                continue;
            if (next == start)
                keep_cycle(search, channel, length);
            if (search->came_from[next] == WEFT_NONE) {
                search->came_from[next] = channel;
                search->queue[tail++] = next;
            }
        }
        if (head + 1 == level_end) {
            level_end = tail;
            length++;
        }
    }
    while (tail > 0)
        search->came_from[search->queue[--tail]] = WEFT_NONE;
}

GArray *weft_dependencies_find_cycle(const WeftDependencies *graph)
{
    uint32_t on_a_cycle = find_channel_on_a_cycle(graph);
    if (on_a_cycle == WEFT_NONE)
        return NULL;
    g_autofree uint32_t *queue = g_new0(uint32_t, graph->channel_count);
    g_autofree uint32_t *came_from = g_new0(uint32_t, graph->channel_count);
    for (uint32_t channel = 0; channel < graph->channel_count; channel++)
        came_from[channel] = WEFT_NONE;
    Search search = { graph, queue, came_from, g_array_new(false, false, sizeof(WeftChannel)), 0 };
    seek_shorter_cycle(&search, on_a_cycle);
    for (uint32_t start = 0; start < graph->channel_count &&
                             (search.steps < STEPS_TO_SHORTEN || search.shortest->len == 0);
         start++)
        seek_shorter_cycle(&search, start);
    return search.shortest;
}
