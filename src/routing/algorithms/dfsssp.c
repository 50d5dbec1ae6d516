/* Deadlock-free shortest paths (Domke, Hoefler and Nagel 2011). All of minhop's paths start in one
 * layer. While a layer's links depend on each other in a cycle, the paths that take the cycle's
 * least used turn move to the next. Unlike the paper, we then take back those that close no cycle
 * after all. Each layer is a service level, and has a lane to itself. */
#include "base/memory.h"
#include "fabric/distance.h"
#include "routing/algorithms/algorithms.h"
#include "routing/service_levels.h"
#include "routing/tables/table.h"

#include <string.h>

enum {
    MOST_LAYERS = 64,         /* that are counted, to tell the user how far off the fabric is */
    RECALL_STEPS = 200000000, /* turns looked at for one layer: about half a second */
};

typedef enum {
    UNSEEN,
    ON_PATH,
    DONE,
} Mark;

/* A link, named by the port that it leaves. */
typedef struct {
    size_t first_turn; /* there is one for each port of the switch that it leads to */
    uint32_t next;     /* that switch, or WEFT_NONE */
    uint32_t tried;    /* turns that lead to no cycle */
    Mark mark;
} Link;

typedef struct {
    const WeftFabric *fabric;
    const WeftTable *table;
    WeftServiceLevels *levels;
    uint32_t link_count;
    Link *links;
    uint32_t *turns;   /* the paths of this layer on each; a switch's hosts count as one source */
    uint32_t *senders; /* by switch: any of its hosts, or WEFT_NONE */
    uint32_t *planes, *upstream; /* by switch; the last is room for a search */
    uint32_t *path;              /* of links */
    uint8_t layer;
} Layers;

/* The search for moved paths that fit their layer after all. */
typedef struct {
    const Layers *layers;
    bool *is_barred; /* by turn: it would close a cycle */
    uint32_t *seen;  /* by link: the last search to reach it */
    uint32_t search;
    int64_t steps_left;
} Recall;

static uint8_t *layer_of(const Layers *layers, uint32_t source_switch, uint32_t destination)
{
    return weft_service_level(layers->levels, layers->senders[source_switch], destination);
}

static bool sends_in_layer(const Layers *layers, uint32_t at, uint32_t destination)
{
    return layers->senders[at] != WEFT_NONE && *layer_of(layers, at, destination) == layers->layer;
}

static uint32_t link_towards(const Layers *layers, uint32_t at, uint32_t destination)
{
    return layers->fabric->first_port[at] + weft_table_port(layers->table, at, destination);
}

static void count_path(const Layers *layers, uint32_t at, uint32_t destination, int change)
{
    uint32_t last = weft_host_switch(layers->fabric, destination);
    if (at == last || layers->planes[at] != layers->planes[last])
        return;
    for (const Link *link = &layers->links[link_towards(layers, at, destination)];
         link->next != last;) {
        uint32_t port = weft_table_port(layers->table, link->next, destination);
        layers->turns[link->first_turn + port] += (uint32_t)change;
        link = &layers->links[layers->fabric->first_port[link->next] + port];
    }
}

/* Moves the paths to one destination that pass through a switch. */
static void move_paths_through(const Layers *layers, uint32_t through, uint32_t destination)
{
    const WeftFabric *fabric = layers->fabric;
    uint32_t last = weft_host_switch(fabric, destination);
    layers->upstream[0] = through;
    for (uint32_t count = 1; count > 0;) {
        uint32_t at = layers->upstream[--count];
        if (sends_in_layer(layers, at, destination)) {
            count_path(layers, at, destination, -1);
            ++*layer_of(layers, at, destination);
        }
        for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
            uint32_t before = layers->links[port].next;
            if (before != WEFT_NONE && before != last &&
                link_towards(layers, before, destination) == fabric->ports[port].peer)
                layers->upstream[count++] = before;
        }
    }
}

/* Of the turn that the search is trying. */
static uint32_t paths_on_turn(const Layers *layers, uint32_t link)
{
    return layers->turns[layers->links[link].first_turn + layers->links[link].tried];
}

static void empty_turn(const Layers *layers, uint32_t port)
{
    const WeftFabric *fabric = layers->fabric;
    const Link *link = &layers->links[port];
    uint32_t at = fabric->ports[port].device;
    for (uint32_t host = 0; host < fabric->host_count && paths_on_turn(layers, port) > 0; host++) {
        if (link_towards(layers, at, host) != port ||
            weft_table_port(layers->table, link->next, host) != link->tried)
            continue;
        uint32_t last = weft_host_switch(fabric, host);
        if (last != at && last != link->next && layers->planes[last] == layers->planes[at])
            move_paths_through(layers, at, host);
    }
}

/* The path has come back to `first`. Returns the depth at which the search goes on. */
static uint32_t break_cycle(const Layers *layers, uint32_t first, uint32_t depth)
{
    const uint32_t *path = layers->path;
    uint32_t weakest = depth - 1;
    for (uint32_t i = depth - 1; path[i] != first;)
        if (paths_on_turn(layers, path[--i]) < paths_on_turn(layers, path[weakest]))
            weakest = i;
    empty_turn(layers, path[weakest]);
    for (uint32_t i = weakest + 1; i < depth; i++)
        layers->links[path[i]].mark = UNSEEN;
    return weakest + 1;
}

/* Depth first. Moving paths away makes no new cycle, so what is done stays done. Returns whether it
 * met a cycle. */
static bool break_cycles_from(const Layers *layers, uint32_t root)
{
    bool met_cycle = false;
    layers->path[0] = root;
    for (uint32_t depth = 1; depth > 0;) {
        uint32_t port = layers->path[depth - 1];
        Link *link = &layers->links[port];
        uint32_t next = layers->fabric->first_port[link->next] + link->tried;
        link->mark = link->tried == weft_radix(layers->fabric, link->next) ? DONE : ON_PATH;
        if (link->mark == DONE) {
            depth--;
        } else if (paths_on_turn(layers, port) == 0 || layers->links[next].mark == DONE) {
            link->tried++;
        } else if (layers->links[next].mark == UNSEEN) {
            layers->path[depth++] = next;
        } else {
            depth = break_cycle(layers, next, depth);
            met_cycle = true;
        }
    }
    return met_cycle;
}

static bool waits_for(Recall *recall, uint32_t from, uint32_t to)
{
    const Layers *layers = recall->layers;
    recall->seen[from] = ++recall->search;
    layers->path[0] = from;
    for (uint32_t head = 0, count = 1; head < count && recall->seen[to] != recall->search; head++) {
        const Link *link = &layers->links[layers->path[head]];
        uint32_t radix = weft_radix(layers->fabric, link->next);
        recall->steps_left -= radix;
        for (uint32_t port = 0; port < radix; port++) {
            uint32_t next = layers->fabric->first_port[link->next] + port;
            if (layers->turns[link->first_turn + port] > 0 &&
                recall->seen[next] != recall->search) {
                recall->seen[next] = recall->search;
                layers->path[count++] = next;
            }
        }
    }
    return recall->seen[to] == recall->search;
}

/* Of a path that is counted in the layer. Without `searches`, only barred turns tell. */
static bool closes_cycle(Recall *recall, uint32_t at, uint32_t destination, bool searches)
{
    const Layers *layers = recall->layers;
    uint32_t last = weft_host_switch(layers->fabric, destination);
    for (uint32_t port = link_towards(layers, at, destination); layers->links[port].next != last;) {
        const Link *link = &layers->links[port];
        uint32_t next = link_towards(layers, link->next, destination);
        size_t turn = link->first_turn + weft_local_port(layers->fabric, next);
        if (searches && layers->turns[turn] == 1)
            recall->is_barred[turn] = waits_for(recall, next, port);
        if (recall->is_barred[turn])
            return true;
        port = next;
    }
    return false;
}

/* Emptying a turn also thins others, so many a cycle was broken more than once. */
static void recall_paths(const Layers *layers, size_t turn_count)
{
    const WeftFabric *fabric = layers->fabric;
    g_autofree bool *is_barred = g_new0(bool, turn_count);
    g_autofree uint32_t *seen = g_new0(uint32_t, layers->link_count);
    Recall recall = { layers, is_barred, seen, 0, RECALL_STEPS };
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        for (uint32_t at = 0; at < fabric->switch_count && recall.steps_left > 0; at++) {
            if (layers->senders[at] == WEFT_NONE || *layer_of(layers, at, host) <= layers->layer ||
                closes_cycle(&recall, at, host, false))
                continue;
            count_path(layers, at, host, 1);
            if (closes_cycle(&recall, at, host, true))
                count_path(layers, at, host, -1);
            else
                *layer_of(layers, at, host) = layers->layer;
        }
    }
}

/* Returns whether any path moved on to the next layer. */
static bool settle_layer(const Layers *layers)
{
    const WeftFabric *fabric = layers->fabric;
    for (uint32_t host = 0; host < fabric->host_count; host++)
        for (uint32_t at = 0; at < fabric->switch_count; at++)
            if (sends_in_layer(layers, at, host))
                count_path(layers, at, host, 1);
    for (Link *link = layers->links; link < layers->links + layers->link_count; link++)
        *link = (Link){ link->first_turn, link->next, 0, link->next == WEFT_NONE ? DONE : UNSEEN };
    bool moved = false;
    for (uint32_t port = 0; port < layers->link_count; port++)
        if (layers->links[port].mark == UNSEEN)
            moved |= break_cycles_from(layers, port);
    return moved;
}

/* Returns the number of turns. */
static size_t list_links(const WeftFabric *fabric, Link *links)
{
    size_t turn_count = 0;
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t next = weft_neighbour(fabric, port);
        bool is_link = weft_is_switch(fabric, next);
        links[port] = (Link){ .first_turn = turn_count, .next = is_link ? next : WEFT_NONE };
        turn_count += is_link ? weft_radix(fabric, next) : 0;
    }
    return turn_count;
}

/* Sets lane_count; past MOST_LAYERS, to one more. */
static bool assign_layers(WeftRouting *routing, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    uint32_t link_count = fabric->first_port[fabric->switch_count];
    g_autofree Link *links = g_new0(Link, link_count);
    size_t turn_count = list_links(fabric, links);
    if (!weft_memory_check((double)turn_count * (sizeof(uint32_t) + sizeof(bool)), "dfsssp routing",
                           error))
        return false;
    g_autofree uint32_t *turns = g_new0(uint32_t, turn_count + 1);
    g_autofree uint32_t *senders = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *planes = weft_switch_planes(fabric, NULL);
    g_autofree uint32_t *upstream = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *path = g_new0(uint32_t, link_count);
    memset(senders, 0xff, fabric->switch_count * sizeof *senders);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        senders[weft_host_switch(fabric, host)] = host;
    Layers layers = { fabric,
                      routing->state,
                      routing->service_levels,
                      link_count,
                      links,
                      turns,
                      senders,
                      planes,
                      upstream,
                      path,
                      0 };
    for (; layers.layer < MOST_LAYERS; layers.layer++) {
        memset(turns, 0, turn_count * sizeof *turns);
        if (!settle_layer(&layers))
            break;
        recall_paths(&layers, turn_count);
    }
    routing->lane_count = layers.layer + 1u;
    return true;
}

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    uint16_t port = weft_table_port(routing->state, query->at, query->destination);
    hops[0] =
        (WeftHop){ .port = port, .lane = weft_service_lane(routing->service_levels, query, port) };
    return 1;
}

bool weft_dfsssp_prepare(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    if (!weft_minhop_prepare(routing, settings, error) ||
        !weft_service_levels_attach(routing, true, error) || !assign_layers(routing, error))
        return false;
    if (routing->lane_count > WEFT_MAX_LANES)
        return weft_refuse(error,
                           "routing.algorithm: dfsssp needs %s%u lanes on this fabric, and a link "
                           "has at most %d; choose updn, which needs one",
                           routing->lane_count > MOST_LAYERS ? "at least " : "",
                           routing->lane_count, WEFT_MAX_LANES);
    routing->is_deadlock_free = true;
    if (routing->lane_count > 1)
        routing->candidates = candidates;
    else
        g_clear_pointer(&routing->service_levels, weft_service_levels_free);
    return true;
}
