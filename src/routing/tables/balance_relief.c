/* The second stage of balancing: paths move off busy links, a switch at a time. */
#include "routing/tables/balance_steps.h"

#include <math.h>

/* A move that crowds its sheaf must cut its strain to this share, as a way with a tenth fewer paths
 * does. */
#define STRAIN_WORTH_SHARING 0.5

static double added_strain(const WeftBalance *balance, WeftWay way, double sources, double enough)
{
    double added = 0;
    for (;; way = balance->taken[way.next]) {
        added +=
            weft_strain(balance->paths[way.port] + sources) - weft_strain(balance->paths[way.port]);
        if (way.next == balance->ways->order[0] || added >= enough)
            return added;
    }
}

static void add_sources(WeftBalance *balance, uint32_t at, double sources)
{
    for (; at != balance->ways->order[0]; at = balance->taken[at].next) {
        balance->paths[balance->taken[at].port] += sources;
        balance->sources[at] += sources;
    }
}

static bool crosses_busy_link(const WeftBalance *balance, uint32_t at)
{
    double busy_paths = MAX(balance->busy_paths, weft_spared_paths(balance, at));
    for (; at != balance->ways->order[0]; at = balance->taken[at].next)
        if (balance->paths[balance->taken[at].port] >= busy_paths)
            return true;
    return false;
}

static void find_fullest_sources(WeftBalance *balance)
{
    const WeftWays *ways = balance->ways;
    uint32_t *fullest = balance->fullest;
    for (uint32_t i = 0; i < ways->reached; i++)
        fullest[ways->order[i]] = ways->order[i];
    for (uint32_t i = ways->reached - 1; i > 0; i--) {
        uint32_t at = ways->order[i], next = balance->taken[at].next;
        if (balance->hosts[fullest[at]] > balance->hosts[fullest[next]])
            fullest[next] = fullest[at];
    }
}

static void reconsider(WeftBalance *balance, uint32_t at, uint32_t host)
{
    double sources = balance->sources[at];
    add_sources(balance, at, -sources);
    WeftWay best = balance->taken[at];
    /* Rounding must not pass for a gain. */
    double least = added_strain(balance, best, sources, HUGE_VAL) * (1 - 1e-9);
    double worth_sharing = balance->may_share ? STRAIN_WORTH_SHARING * least : 0;
    WeftSheaf *sheaf = balance->sheaf;
    /* Above the leaves, one sheaf stands for all that pass. */
    if (sheaf)
        weft_sheaf_single_out(sheaf, balance->fullest[at], at, host);
    const WeftWayList *list = &balance->ways->from[at];
    for (const WeftWay *way = list->begin; way < list->end; way++) {
        if (sheaf && weft_sheaf_fills(sheaf, *way, balance->may_share))
            continue;
        double added = added_strain(balance, *way, sources, least);
        if (added < least && (!sheaf || weft_sheaf_admits(sheaf, *way, added < worth_sharing))) {
            least = added;
            best = *way;
        }
    }
    weft_take_way(balance, at, host, best);
    add_sources(balance, at, sources);
}

/* A parent that none of the host's paths cross keeps its quietest cable ready for them. */
static void take_quietest_link(WeftBalance *balance, uint32_t at, uint32_t host)
{
    const WeftWayList *list = &balance->ways->from[at];
    for (const WeftWay *way = list->begin; way < list->end; way++)
        if (balance->paths[way->port] < balance->paths[balance->taken[at].port])
            weft_take_way(balance, at, host, *way);
}

static void move_off_busy_links(WeftBalance *balance, uint32_t host)
{
    const WeftWays *ways = balance->ways;
    weft_read_ways(balance, host);
    weft_count_sources(balance);
    if (balance->sheaf)
        find_fullest_sources(balance);
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        bool has_choice = ways->from[at].end - ways->from[at].begin > 1;
        if (has_choice && balance->sources[at] > 0 && crosses_busy_link(balance, at))
            reconsider(balance, at, host);
        else if (balance->sheaf && balance->sources[at] == 0 && ways->distance[at] == 1)
            take_quietest_link(balance, at, host);
    }
}

void weft_relieve_busy_links(WeftBalance *balance, const uint32_t *hosts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        move_off_busy_links(balance, hosts[i]);
}
