/* Adaptive up/down routing: every shortest way that goes up and then down is on offer. No mix of
 * those turns from down to up, so one lane is enough. */
#include "base/memory.h"
#include "routing/algorithms/algorithms.h"
#include "routing/mending/fat_tree.h"
#include "routing/tables/ranks.h"
#include "routing/tables/table.h"
#include "routing/tables/ways.h"

#include <string.h>

/* A bit for each local port, for each switch and each switch that has hosts. */
typedef struct {
    size_t target_count, set_words, bytes;
    uint32_t *targets; /* by switch: its place among those with hosts, or WEFT_NONE */
    uint64_t *words;
} PortSets;

static uint64_t *set_for(const PortSets *sets, uint32_t at, uint32_t target)
{
    return &sets->words[(at * sets->target_count + sets->targets[target]) * sets->set_words];
}

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    const PortSets *sets = routing->state;
    const uint64_t *set = set_for(sets, query->at, query->destination_switch);
    size_t count = 0;
    for (size_t word = 0; word < sets->set_words; word++)
        for (uint64_t rest = set[word]; rest; rest &= rest - 1)
            hops[count++] =
                (WeftHop){ .port = (uint16_t)(word * 64 + (size_t)__builtin_ctzll(rest)) };
    return count;
}

static void add_ways(PortSets *sets, const WeftWays *ways, uint32_t at)
{
    uint64_t *set = set_for(sets, at, ways->order[0]);
    for (const WeftWay *way = ways->from[at].begin; way < ways->from[at].end; way++) {
        uint32_t port = way->port - ways->fabric->first_port[at];
        set[port / 64] |= UINT64_C(1) << port % 64;
    }
}

/* Only routes from before a fault can leave a packet where it has no legal way. It then takes the
 * shortest. False if some switch with hosts is such a place. */
static bool add_shortest_ways(PortSets *sets, const WeftWays *legal, WeftWays *shortest)
{
    weft_ways_find(shortest, legal->order[0]);
    for (uint32_t i = 1; i < shortest->reached; i++) {
        uint32_t at = shortest->order[i];
        if (legal->distance[at] != WEFT_NONE)
            continue;
        if (sets->targets[at] != WEFT_NONE)
            return false;
        add_ways(sets, shortest, at);
    }
    return true;
}

/* False if the ranks leave some pair of hosts no path. */
static bool fill(PortSets *sets, const WeftFabric *fabric, const uint64_t *ranks)
{
    g_autoptr(WeftWays) legal = weft_ways_new(fabric, ranks);
    g_autoptr(WeftWays) shortest = weft_ways_new(fabric, NULL);
    memset(sets->words, 0, sets->bytes);
    for (uint32_t target = 0; target < fabric->switch_count; target++) {
        if (sets->targets[target] == WEFT_NONE)
            continue;
        weft_ways_find(legal, target);
        for (uint32_t i = 1; i < legal->reached; i++)
            add_ways(sets, legal, legal->order[i]);
        if (legal->reached < fabric->switch_count && !add_shortest_ways(sets, legal, shortest))
            return false;
    }
    return true;
}

/* A tree's own levels may leave hosts above the leaves without a path. One leaf on top never does.
 */
static bool fill_tree(PortSets *sets, const WeftFabric *fabric, const uint64_t *levels)
{
    if (fill(sets, fabric, levels))
        return true;
    g_autofree uint64_t *ranks = weft_ranks_idling_fewest(fabric);
    return fill(sets, fabric, ranks);
}

static bool fill_as_updn(const WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    WeftRouting updn = *routing;
    updn.state = NULL;
    bool is_routed = weft_updn_prepare(&updn, settings, error) &&
                     fill(routing->state, routing->fabric, ((const WeftTable *)updn.state)->ranks);
    if (updn.state)
        updn.free_state(updn.state);
    return is_routed;
}

static void free_sets(void *state)
{
    PortSets *sets = state;
    g_free(sets->targets);
    g_free(sets->words);
    g_free(sets);
}

static bool attach_sets(WeftRouting *routing, GError **error)
{
    const WeftFabric *fabric = routing->fabric;
    PortSets *sets = routing->state = g_new0(PortSets, 1);
    routing->free_state = free_sets;
    sets->targets = weft_hosts_by_switch(fabric);
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        sets->set_words = MAX(sets->set_words, (weft_radix(fabric, at) + 63) / 64);
        sets->targets[at] = sets->targets[at] ? (uint32_t)sets->target_count++ : WEFT_NONE;
    }
    sets->bytes = sets->set_words * sizeof(uint64_t) * fabric->switch_count * sets->target_count;
    if (!weft_memory_check((double)sets->bytes, "ar_updn routing", error))
        return false;
    sets->words = g_malloc(sets->bytes);
    routing->candidates = candidates;
    return true;
}

/* A generated tree needs no sets while faults leave each pair a way up and down. */
static bool mend_by_arithmetic(WeftRouting *routing, const WeftSettings *settings)
{
    const WeftFabric *intact = routing->fabric->intact;
    if (!intact || intact->shape != WEFT_SHAPE_TREE)
        return false;
    WeftRouting mended = *routing, *usual = g_memdup2(routing, sizeof *routing);
    usual->fabric = intact;
    weft_random_prepare(usual, settings, NULL);
    if (!weft_mend_fat_tree(&mended, usual)) {
        mended.free_state(mended.state);
        return false;
    }
    *routing = mended;
    return true;
}

bool weft_ar_updn_prepare(WeftRouting *routing, const WeftSettings *settings, GError **error)
{
    bool has_roots = *weft_settings_text(settings, "routing.roots");
    routing->selection = WEFT_SELECT_LEAST_LOADED;
    routing->is_deadlock_free = routing->is_by_destination_switch = true;
    if (routing->fabric->shape == WEFT_SHAPE_TREE && !has_roots)
        return weft_random_prepare(routing, settings, error);
    if (!has_roots && mend_by_arithmetic(routing, settings))
        return true;
    if (!attach_sets(routing, error))
        return false;
    g_autofree uint64_t *ranks = has_roots ? NULL : weft_ranks_by_level(routing->fabric);
    return (ranks && fill_tree(routing->state, routing->fabric, ranks)) ||
           fill_as_updn(routing, settings, error);
}
