/* The analytic bound on throughput: the load that fills the busiest link. */
#pragma once

#include "routing/routing.h"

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
} WeftDemand;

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
    uint32_t port;    /* the link that sets it, or WEFT_NONE if all links together do */
    double hops_mean; /* links between switches, weighted by traffic */
} WeftBound;

/* bits_per_s holds the rate of the link that leaves each port. */
WeftBound weft_throughput_bound(const WeftRouting *routing, const WeftDemand *demand,
                                const double *bits_per_s);
