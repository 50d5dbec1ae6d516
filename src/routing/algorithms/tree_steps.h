/* The arithmetic of shortest paths on a generated fat tree. */
#pragma once

#include "routing/routing.h"

/* Divides a host's number exactly, by multiplying (Granlund and Montgomery 1994). */
typedef struct {
    uint32_t inverse;
    uint32_t shift;
} WeftDivisor;

static inline uint32_t weft_divide(uint32_t host, WeftDivisor divisor)
{
    return (uint32_t)((uint64_t)host * divisor.inverse >> divisor.shift);
}

/* One way, up or down, from one level. Both have the same form, so that taking one is no branch. */
typedef struct {
    uint32_t first_port;
    uint32_t port_count;   /* that lead equally well to one destination */
    uint32_t child_stride; /* in ports; 0 going up */
    WeftDivisor by_child_span;
    /* The links between one group and the level above, which take the destinations in turn. */
    uint32_t link_count;
    WeftDivisor by_link_count;
    WeftDivisor by_links_per_port;
} WeftTreeStep;

typedef struct {
    uint32_t first_place; /* below the switch */
    uint32_t level;
} WeftTreePlace;

typedef struct {
    uint32_t place;
    uint32_t
        rank; /* among the hosts in order of place, so without the gaps of part-filled leaves */
} WeftTreeHost;

typedef struct {
    WeftTreeHost *hosts; /* NULL if each host's number is its place and its rank */
    struct {
        uint32_t span;
        WeftTreeStep down_and_up[2];
    } levels[WEFT_MAX_LEVELS];
    WeftTreePlace places[];
} WeftTreeSteps;

/* Gives the routing a WeftTreeSteps as its state. */
void weft_tree_steps_attach(WeftRouting *routing);

static inline WeftTreeHost weft_tree_host(const WeftTreeSteps *steps, uint32_t host)
{
    return steps->hosts ? steps->hosts[host] : (WeftTreeHost){ host, host };
}

/* The way to go, and the first of the neighbouring ports that lead there. */
static inline const WeftTreeStep *weft_tree_step(const WeftTreeSteps *steps,
                                                 const WeftRouteQuery *query, uint32_t *first_port)
{
    WeftTreePlace place = steps->places[query->at];
    uint32_t offset = weft_tree_host(steps, query->destination).place - place.first_place;
    bool is_up = offset >= steps->levels[place.level].span;
    const WeftTreeStep *step = &steps->levels[place.level].down_and_up[is_up];
    *first_port = step->first_port + weft_divide(offset, step->by_child_span) * step->child_stride;
    return step;
}

/* The local port that destination-mod-k takes. */
static inline uint32_t weft_tree_port_in_turn(const WeftTreeSteps *steps,
                                              const WeftRouteQuery *query)
{
    uint32_t first_port;
    const WeftTreeStep *step = weft_tree_step(steps, query, &first_port);
    uint32_t rank = weft_tree_host(steps, query->destination).rank;
    uint32_t link = rank - weft_divide(rank, step->by_link_count) * step->link_count;
    return first_port + weft_divide(link, step->by_links_per_port);
}

/* Whether the candidates are that one port, or all the ports of weft_tree_step. Either is on lane
 * 0, and has a WeftTreeSteps as its state. */
bool weft_is_dmodk(const WeftRouting *routing);
bool weft_is_any_tree_step(const WeftRouting *routing);

/* Of the hosts ranked below `end`, those that use one of a group's links; 0 <= link < links. */
typedef double WeftTreeLinkShare(uint64_t end, uint64_t link, uint64_t links);

/* A WeftRouting's count_paths, given how it shares destinations among links. */
void weft_tree_count_paths(const WeftRouting *routing, WeftTreeLinkShare *share, double *paths);
