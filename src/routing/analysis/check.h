/* Follows every route, through the same candidates that the simulator takes. */
#pragma once

#include "routing/routing.h"

typedef struct {
    uint32_t source, destination; /* hosts */
} WeftHostPair;

/* The routes that one switch loses in one way. */
typedef struct {
    uint32_t at;
    bool is_loop; /* they come back to it; otherwise they end there */
    uint64_t pairs;
    uint32_t destination_count, last_destination;
    WeftHostPair example;
} WeftLoss;

typedef struct {
    /* False past the size limit. Then only the pairs in different planes are counted. */
    bool is_complete;
    GArray *cycle; /* of WeftChannel; NULL if the routes cannot deadlock */
    /* For each of those, a pair whose packets hold it and want the next. WEFT_NONE where only a
     * detour or a multicast does. */
    WeftHostPair *causes;
    uint64_t unreachable_pairs;
    uint64_t pairs_across_planes; /* among those */
    GArray *losses; /* of WeftLoss, most pairs first; pairs in different planes are in none */
    uint32_t unreachable_source, unreachable_destination; /* one such pair of hosts */
    uint32_t longest_path_links;                          /* both host links included */
    GArray *pairs_by_length; /* of uint64_t, by the links of a pair's longest route */
    /* On a one-way link between switches. A pair with several paths counts in equal parts. */
    double most_paths;
    uint32_t busiest_port;  /* WEFT_NONE if no path leaves a switch */
    double *paths;          /* on the link that leaves each port, if it is complete */
    const bool *is_counted; /* borrowed: the hosts whose pairs make those paths; NULL for all */
} WeftRouteCheck;

/* `never_blocks`, if given, marks the switches that drop a packet rather than make it wait. */
WeftRouteCheck weft_check_routes(const WeftRouting *routing, const bool *never_blocks);
/* The same, where only pairs of the marked hosts count as paths. All routes are still followed. */
WeftRouteCheck weft_check_routes_among(const WeftRouting *routing, const bool *never_blocks,
                                       const bool *is_counted);

static inline bool weft_is_counted(const bool *is_counted, uint32_t host)
{
    return !is_counted || is_counted[host];
}

/* From its paths. */
void weft_find_busiest_link(const WeftFabric *fabric, WeftRouteCheck *check);
void weft_route_check_clear(WeftRouteCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftRouteCheck, weft_route_check_clear)
