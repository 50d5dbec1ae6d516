/* The first stage of balancing: each destination in turn takes the cheapest paths. */
#include "routing/tables/balance_steps.h"

#include <math.h>
#include <string.h>

/* In a tree, a path first joins its host's descent, then avoids the links of the leaf's other
 * hosts, and only then looks at the load. These tolls keep that order, and their sums exact. */
#define OWN_DESCENT_TOLL (-0x1p48)
#define NEIGHBOUR_TOLL 0x1p34

static void take_cheapest_paths(WeftBalance *balance, uint32_t host)
{
    const WeftWays *ways = balance->ways;
    balance->cost[ways->order[0]] = 0;
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        const WeftWay *best = ways->from[at].begin;
        double least = HUGE_VAL;
        for (const WeftWay *way = best; way < ways->from[at].end; way++) {
            double cost = balance->prices[way->port] + balance->cost[way->next];
            if (cost < least) {
                least = cost;
                best = way;
            }
        }
        balance->cost[at] = least;
        weft_take_way(balance, at, host, *best);
    }
    weft_add_up_paths(balance);
}

void weft_take_least_loaded_paths(WeftBalance *balance, const uint32_t *hosts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        take_cheapest_paths(balance, hosts[i]);
}

static void add_tolls(WeftBalance *balance, const GArray *ports, double toll)
{
    for (guint i = 0; i < ports->len; i++)
        balance->prices[g_array_index(ports, uint32_t, i)] += toll;
}

void weft_take_paths_to_descents(WeftBalance *balance, const uint32_t *hosts, uint32_t count)
{
    const WeftWays *ways = balance->ways;
    g_autoptr(GPtrArray) descents = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    memcpy(balance->prices, balance->paths, balance->fabric->port_count * sizeof(double));
    for (uint32_t i = 0; i < count; i++) {
        g_ptr_array_add(descents, weft_next_descent(balance->descents, ways));
        add_tolls(balance, descents->pdata[i], NEIGHBOUR_TOLL);
    }
    for (uint32_t i = 0; i < count; i++) {
        add_tolls(balance, descents->pdata[i], OWN_DESCENT_TOLL);
        take_cheapest_paths(balance, hosts[i]);
        add_tolls(balance, descents->pdata[i], -OWN_DESCENT_TOLL);
        for (const uint32_t *at = ways->order + 1; at < ways->order + ways->reached; at++)
            if (balance->sources[*at] > 0)
                balance->prices[balance->taken[*at].port] += balance->sources[*at] + NEIGHBOUR_TOLL;
    }
}
