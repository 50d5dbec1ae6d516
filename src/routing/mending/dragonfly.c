/* Mending on a dragonfly. A bypass may lead through any other group, so that the traffic of a
 * failed global link spreads over all the others of its two groups. */
#include "fabric/dragonfly.h"

#include "routing/mending/shapes.h"

typedef struct {
    uint32_t group;
    uint32_t global_links; /* that are alive */
    bool is_damaged;       /* some link of the group has failed */
} Place;

static uint32_t count_global_links(const WeftFabric *remnant, uint32_t at, uint32_t group_size)
{
    uint32_t count = 0;
    for (uint32_t port = remnant->first_port[at]; port < remnant->first_port[at + 1]; port++) {
        uint32_t next = weft_neighbour(remnant, port);
        count += weft_is_switch(remnant, next) && next / group_size != at / group_size;
    }
    return count;
}

static void *survey(const WeftMending *mending)
{
    const WeftFabric *remnant = mending->remnant;
    uint32_t size = weft_group_size(&remnant->dragonfly);
    Place *places = g_new(Place, remnant->switch_count);
    for (uint32_t first = 0; first < remnant->switch_count; first += size) {
        Place place = { .group = first / size };
        for (uint32_t port = remnant->first_port[first]; port < remnant->first_port[first + size];
             port++)
            place.is_damaged |= remnant->ports[port].peer != remnant->intact->ports[port].peer;
        for (uint32_t at = first; at < first + size; at++) {
            place.global_links = count_global_links(remnant, at, size);
            places[at] = place;
        }
    }
    return places;
}

static bool is_spared(const WeftMending *mending, const WeftRouteQuery *query)
{
    const Place *places = mending->survey;
    return !places[query->at].is_damaged && !places[query->destination_switch].is_damaged;
}

static bool is_spine(const WeftDragonfly *dragonfly, uint32_t at)
{
    return dragonfly->spines && at % weft_group_size(dragonfly) >= dragonfly->leaves;
}

/* No minimal route passes a spine that lacks a link to the destination's group. */
static bool is_astray(const WeftMending *mending, const WeftRouteQuery *query)
{
    const WeftDragonfly *dragonfly = &mending->remnant->dragonfly;
    const Place *places = mending->survey;
    if (!is_spine(dragonfly, query->at) ||
        places[query->at].group == places[query->destination_switch].group)
        return false;
    WeftHop hops[WEFT_MAX_CANDIDATES];
    mending->usual->candidates(mending->usual, query, hops);
    return hops[0].port < weft_first_global_port(dragonfly);
}

static float survival(const WeftMending *mending, const WeftRouteQuery *query)
{
    const Place *places = mending->survey;
    bool aims_at_group = query->to_waypoint;
    if (aims_at_group ? places[query->at].group == places[query->destination_switch].group
                      : query->at == query->destination_switch)
        return 1;
    if (is_astray(mending, query))
        return 0;
    return is_spared(mending, query) ? 1 : weft_survival_beyond(mending, query);
}

/* Only a packet that a detour has left at a spine has ways that are clearly the better. */
static bool leads_nearer(const WeftMending *mending, const WeftRouteQuery *query, uint32_t port)
{
    return query->in_lane < mending->tree_lane &&
           port < weft_first_global_port(&mending->remnant->dragonfly) && is_astray(mending, query);
}

/* To a gateway, over a global link, and down from a spine. */
static bool keeps_lane(const WeftMending *mending, uint32_t at, uint32_t in_port, uint32_t port)
{
    const WeftDragonfly *dragonfly = &mending->remnant->dragonfly;
    uint32_t first_global = weft_first_global_port(dragonfly);
    if (dragonfly->spines)
        return is_spine(dragonfly, at) && (in_port < first_global || port < first_global);
    return in_port < first_global && port >= first_global;
}

/* A spine that a global link has led to passes its packets down. */
static uint32_t fan_out(const WeftMending *mending, uint32_t at, uint32_t in_port)
{
    const WeftDragonfly *dragonfly = &mending->remnant->dragonfly;
    const Place *places = mending->survey;
    return in_port < weft_first_global_port(dragonfly) ? places[at].global_links
                                                       : is_spine(dragonfly, at);
}

const WeftShapeMending weft_dragonfly_mending = {
    .survey = survey,
    .survival = survival,
    .is_spared = is_spared,
    .leads_nearer = leads_nearer,
    .keeps_lane = keeps_lane,
    .fan_out = fan_out,
};
