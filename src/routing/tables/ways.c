#include "routing/tables/ways.h"

#include "routing/tables/table.h"

#include <string.h>

/* Without ranks, each link counts as both up and down. */
typedef struct WeftSwitchLinks {
    WeftWayList up, down;
} SwitchLinks;

static WeftWay *list_links(const WeftFabric *fabric, const uint64_t *ranks, uint32_t at, bool up,
                           WeftWay *end)
{
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t next = weft_neighbour(fabric, port);
        if (weft_is_switch(fabric, next) && next != at && (!ranks || ranks[next] < ranks[at]) == up)
            *end++ = (WeftWay){ port, next };
    }
    return end;
}

WeftWays *weft_ways_new(const WeftFabric *fabric, const uint64_t *ranks)
{
    uint32_t count = fabric->switch_count;
    WeftWays *ways = g_new(WeftWays, 1);
    *ways = (WeftWays){
        .order = g_new(uint32_t, count),
        .distance = g_new(uint32_t, count),
        .from = g_new(WeftWayList, count),
        .fabric = fabric,
        .is_ranked = ranks != NULL,
        .links = g_new(SwitchLinks, count),
        .all_links = g_new(WeftWay, fabric->port_count),
        .all_ways = g_new(WeftWay, fabric->port_count),
        .descends = g_new(bool, count),
        .could_descend = g_new(bool, count),
    };
    WeftWay *begin = ways->all_links;
    for (uint32_t at = 0; at < count; at++) {
        WeftWayList up = { begin, list_links(fabric, ranks, at, true, begin) };
        WeftWayList down = { up.end, list_links(fabric, ranks, at, false, up.end) };
        ways->links[at] = (SwitchLinks){ up, ranks ? down : up };
        begin = down.end;
    }
    return ways;
}

WeftWays *weft_routing_ways(const WeftRouting *routing)
{
    if (g_str_equal(routing->name, "updn") || g_str_equal(routing->name, "ftree"))
        return weft_ways_new(routing->fabric, ((const WeftTable *)routing->state)->ranks);
    bool takes_shortest =
        g_str_equal(routing->name, "minhop") || g_str_equal(routing->name, "dmodk");
    return takes_shortest ? weft_ways_new(routing->fabric, NULL) : NULL;
}

void weft_ways_free(WeftWays *ways)
{
    g_free(ways->order);
    g_free(ways->distance);
    g_free(ways->from);
    g_free(ways->links);
    g_free(ways->all_links);
    g_free(ways->all_ways);
    g_free(ways->descends);
    g_free(ways->could_descend);
    g_free(ways);
}

const WeftWayList *weft_links_up(const WeftWays *ways, uint32_t at)
{
    return &ways->links[at].up;
}

void weft_ways_sort(WeftWays *ways, GCompareDataFunc compare, void *context)
{
    for (uint32_t at = 0; at < ways->fabric->switch_count; at++) {
        WeftWayList up = ways->links[at].up, down = ways->links[at].down;
        g_qsort_with_data(up.begin, (int)(up.end - up.begin), sizeof(WeftWay), compare, context);
        g_qsort_with_data(down.begin, (int)(down.end - down.begin), sizeof(WeftWay), compare,
                          context);
    }
}

static void reach(WeftWays *ways, uint32_t at, uint32_t distance)
{
    if (ways->distance[at] == WEFT_NONE) {
        ways->distance[at] = distance;
        ways->order[ways->reached++] = at;
    }
}

/* Breadth first, backwards from the target. A link down may only enter a switch that `descends`:
 * one whose shortest way on goes down to the end. */
static void search(WeftWays *ways, uint32_t target, bool may_climb, const bool *must_descend)
{
    memset(ways->distance, 0xff, ways->fabric->switch_count * sizeof *ways->distance);
    memset(ways->descends, 0, ways->fabric->switch_count * sizeof *ways->descends);
    ways->reached = 0;
    reach(ways, target, 0);
    ways->descends[target] = true;
    for (uint32_t i = 0; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        uint32_t farther = ways->distance[at] + 1;
        const SwitchLinks *links = &ways->links[at];
        if (ways->descends[at])
            for (const WeftWay *link = links->up.begin; link < links->up.end; link++) {
                reach(ways, link->next, farther);
                ways->descends[link->next] |= ways->distance[link->next] == farther;
            }
        if (may_climb)
            for (const WeftWay *link = links->down.begin; link < links->down.end; link++)
                if (!must_descend || !must_descend[link->next])
                    reach(ways, link->next, farther);
    }
}

/* A table cannot tell how a packet came, so where one may come from above, none may go up. */
static bool is_entered_from_above(const WeftWays *ways, uint32_t at)
{
    const WeftWayList *up = &ways->links[at].up;
    for (const WeftWay *link = up->begin; link < up->end; link++)
        if (ways->distance[link->next] == ways->distance[at] + 1)
            return true;
    return false;
}

static void list_ways(WeftWays *ways)
{
    WeftWay *end = ways->all_ways;
    for (uint32_t i = 1; i < ways->reached; i++) {
        uint32_t at = ways->order[i];
        uint32_t nearer = ways->distance[at] - 1;
        const SwitchLinks *links = &ways->links[at];
        ways->from[at].begin = end;
        if (ways->is_ranked && !(ways->descends[at] && is_entered_from_above(ways, at)))
            for (const WeftWay *link = links->up.begin; link < links->up.end; link++)
                if (ways->distance[link->next] == nearer)
                    *end++ = *link;
        if (ways->descends[at])
            for (const WeftWay *link = links->down.begin; link < links->down.end; link++)
                if (ways->distance[link->next] == nearer && ways->descends[link->next])
                    *end++ = *link;
        ways->from[at].end = end;
    }
}

void weft_ways_find(WeftWays *ways, uint32_t target)
{
    search(ways, target, ways->is_ranked, NULL);
    /* With several tops, a switch that takes a short cut upwards can cut off those above it. Then
     * all that can go down must, though their paths grow. */
    uint32_t reached = ways->reached;
    if (reached < ways->fabric->switch_count && ways->is_ranked) {
        search(ways, target, false, NULL);
        memcpy(ways->could_descend, ways->descends, ways->fabric->switch_count * sizeof(bool));
        search(ways, target, true, ways->could_descend);
        if (ways->reached == reached)
            search(ways, target, true, NULL);
    }
    list_ways(ways);
}

uint32_t weft_hosts_on_switch(const WeftFabric *fabric, uint32_t at, uint32_t *hosts)
{
    uint32_t count = 0;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t device = weft_neighbour(fabric, port);
        if (device != WEFT_NONE && !weft_is_switch(fabric, device))
            hosts[count++] = device - fabric->switch_count;
    }
    return count;
}

uint32_t weft_count_switch_links(const WeftFabric *fabric, uint32_t at)
{
    uint32_t count = 0;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++)
        count += weft_is_switch(fabric, weft_neighbour(fabric, port));
    return count;
}

uint32_t *weft_hosts_by_switch(const WeftFabric *fabric)
{
    uint32_t *hosts = g_new0(uint32_t, fabric->switch_count);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        hosts[weft_host_switch(fabric, host)]++;
    return hosts;
}
