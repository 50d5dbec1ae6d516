/* The analytic bound on throughput: the load that fills the busiest link. */
#pragma once

#include "routing/routing.h"

/* For a transport whose flows each draw their path once. Without it, each packet draws its own. */
typedef struct WeftFlowDraws {
    uint32_t count; /* of the salts, from its own upwards, that share a flow evenly; 0 for none */
    uint32_t (*salt)(const struct WeftFlowDraws *draws, uint32_t source, uint32_t destination);
    /* Optional, in place of the routing: a switch's port, numbered through the fabric. */
    uint32_t (*port)(const void *context, uint32_t at, uint32_t destination, uint32_t salt);
    const void *context;
    uint32_t traffic_class;
} WeftFlowDraws;

/* Who sends to whom. Each member sends partner_share of its traffic to its partner, and spreads the
 * rest evenly over the members. Without include_self the even part leaves the sender out, and a
 * member that is its own partner has no partner. A member without a partner spreads all its traffic
 * evenly, or sends nothing if partner_share is 1. */
typedef struct {
    uint32_t member_count;
    uint32_t *members;  /* hosts, rising */
    uint32_t *partners; /* for each member an index into members[], or WEFT_NONE */
    double partner_share;
    bool include_self;
    /* Optional, for each member. Each then sends only within its plane, and members rise only
     * within a plane, whose own lie together. */
    uint32_t *planes;
    bool is_multicast; /* a member with a partner sends each message to all the others */
    WeftFlowDraws draws;
} WeftDemand;

static inline bool weft_demand_has_partner(const WeftDemand *demand, uint32_t member)
{
    uint32_t partner = demand->partner_share > 0 ? demand->partners[member] : WEFT_NONE;
    return partner != WEFT_NONE && (partner != member || demand->include_self);
}

/* The share of its traffic that a member sends to each of those that it spreads it over. */
static inline double weft_demand_spread_share(const WeftDemand *demand, uint32_t member)
{
    if (demand->partner_share >= 1 || demand->member_count <= !demand->include_self)
        return 0;
    double share = weft_demand_has_partner(demand, member) ? 1 - demand->partner_share : 1;
    return share / (demand->member_count - !demand->include_self);
}

/* One past the last member in the same plane as `member`. */
static inline uint32_t weft_demand_plane_end(const WeftDemand *demand, uint32_t member)
{
    if (!demand->planes)
        return demand->member_count;
    uint32_t end = member + 1;
    while (end < demand->member_count && demand->planes[end] == demand->planes[member])
        end++;
    return end;
}

/* Of each message. */
static inline uint32_t weft_demand_receivers(const WeftDemand *demand)
{
    return demand->is_multicast ? demand->member_count - 1 : 1;
}

typedef struct {
    bool is_known; /* false past the size limit */
    /* The highest share of its link's rate that every sender could sustain together. */
    double load;
    uint32_t port; /* the link that sets it, or the first of a cut; WEFT_NONE if all together do */
    double hops_mean; /* links between switches, weighted by traffic */
} WeftBound;

/* Lowers the bound to what a link allows. Rounding must not decide among links that are equally
 * busy: the first is named. */
static inline void weft_bound_tighten(WeftBound *bound, double capacity, double carried,
                                      uint32_t port)
{
    if (carried > 0 && (!bound->is_known || capacity / carried < bound->load * (1 - 1e-9)))
        *bound = (WeftBound){ .is_known = true, .load = MIN(capacity / carried, 1), .port = port };
}

/* bits_per_s holds the rate of the link that leaves each port. */
WeftBound weft_throughput_bound(const WeftRouting *routing, const WeftDemand *demand,
                                const double *bits_per_s);
