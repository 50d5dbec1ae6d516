/* The links that a forwarding table may use towards one switch. Any choice of one at each switch
 * gives paths that are legal and, as far as a table allows, shortest. */
#pragma once

#include "routing/routing.h"

typedef struct {
    uint32_t port;
    uint32_t next; /* the switch that it leads to */
} WeftWay;

typedef struct {
    WeftWay *begin, *end;
} WeftWayList;

typedef struct {
    uint32_t reached;
    uint32_t *order;    /* of the switches reached: the target, then nearest first */
    uint32_t *distance; /* by switch; WEFT_NONE if not reached */
    WeftWayList *from;  /* by switch, for those reached */

    const WeftFabric *fabric;
    bool is_ranked;
    struct WeftSwitchLinks *links;
    WeftWay *all_links, *all_ways;
    bool *descends, *could_descend;
} WeftWays;

/* With ranks (see ranks.h), paths go up and then down. With NULL, any link will do. */
WeftWays *weft_ways_new(const WeftFabric *fabric, const uint64_t *ranks);
void weft_ways_free(WeftWays *ways);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftWays, weft_ways_free)

/* Those that a routing chose among, and so may be mixed with its own without a new risk of
 * deadlock. NULL if it had no such choice. */
WeftWays *weft_routing_ways(const WeftRouting *routing);

/* With ranks: all the links that lead up from a switch. */
const WeftWayList *weft_links_up(const WeftWays *ways, uint32_t at);

/* Orders each switch's links up, and those down, and so the ways that are found from then on. */
void weft_ways_sort(WeftWays *ways, GCompareDataFunc compare, void *context);

/* Reaches every switch that has a legal path to the target. */
void weft_ways_find(WeftWays *ways, uint32_t target);

/* Fills hosts[] with those of one switch, in the order of its ports, and returns how many. */
uint32_t weft_hosts_on_switch(const WeftFabric *fabric, uint32_t at, uint32_t *hosts);

uint32_t weft_count_switch_links(const WeftFabric *fabric, uint32_t at);

/* How many hosts each switch has. The caller frees it. */
uint32_t *weft_hosts_by_switch(const WeftFabric *fabric);
