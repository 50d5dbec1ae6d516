/* Adaptive up/down routing: every port that updn could have put in its table is on offer. No mix of
 * those turns from down to up, so one lane is enough. */
#include "base/memory.h"
#include "routing/algorithms.h"
#include "routing/table.h"
#include "routing/ways.h"

/* A bit for each local port, for each switch and each destination switch. */
typedef struct {
    size_t switch_count, set_words;
    uint64_t words[];
} PortSets;

static size_t first_word(const PortSets *sets, uint32_t at, uint32_t target)
{
    return (at * sets->switch_count + target) * sets->set_words;
}

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const PortSets *sets = routing->state;
    const uint64_t *set = &sets->words[first_word(sets, query->at, query->destination_switch)];
    size_t count = 0;
    for (size_t word = 0; word < sets->set_words; word++)
        for (uint64_t rest = set[word]; rest; rest &= rest - 1)
            hops[count++] =
                (WeftHop){ .port = (uint16_t)(word * 64 + (size_t)__builtin_ctzll(rest)) };
    return count;
}

static void add_ways(PortSets *sets, const WeftWays *ways, uint32_t at)
{
    uint64_t *set = &sets->words[first_word(sets, at, ways->order[0])];
    for (const WeftWay *way = ways->from[at].begin; way < ways->from[at].end; way++) {
        uint32_t port = weft_local_port(ways->fabric, way->port);
        set[port / 64] |= UINT64_C(1) << port % 64;
    }
}

/* Only routes from before a fault can leave a packet where it has no legal way. It then takes the
 * shortest. */
static void fill(PortSets *sets, const WeftFabric *fabric, const uint64_t *ranks)
{
    g_autoptr(WeftWays) legal = weft_ways_new(fabric, ranks);
    g_autoptr(WeftWays) shortest = weft_ways_new(fabric, NULL);
    g_autofree uint32_t *hosts = weft_hosts_by_switch(fabric);
    for (uint32_t target = 0; target < fabric->switch_count; target++) {
        if (hosts[target] == 0)
            continue;
        weft_ways_find(legal, target);
        weft_ways_find(shortest, target);
        for (uint32_t i = 1; i < shortest->reached; i++) {
            uint32_t at = shortest->order[i];
            add_ways(sets, legal->distance[at] == WEFT_NONE ? shortest : legal, at);
        }
    }
}

bool weft_ar_updn_prepare(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    size_t set_words = 1;
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        set_words = MAX(set_words, (weft_radix(fabric, at) + 63) / 64);
    size_t bytes = set_words * sizeof(uint64_t) * fabric->switch_count * fabric->switch_count;
    if (!weft_memory_check((double)bytes, "ar_updn routing", error) ||
        !weft_updn_prepare(routing, settings, error))
        return false;

    PortSets *sets = g_malloc0(sizeof *sets + bytes);
    sets->switch_count = fabric->switch_count;
    sets->set_words = set_words;
    fill(sets, fabric, ((const WeftTable *)routing->state)->ranks);
    routing->free_state(routing->state);
    routing->state = sets;
    routing->free_state = g_free;
    routing->candidates = candidates;
    routing->selection = WEFT_SELECT_LEAST_LOADED;
    routing->is_by_destination_switch = true;
    return true;
}
