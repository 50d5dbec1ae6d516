/* Where traffic goes: how much of it takes each turn from one link into the next. */
#pragma once

#include "flow/links.h"

/* Of a link that has queues, by which adaptive routing chooses. */
#define WEFT_QUEUEING_USE 0.98

typedef enum {
    WEFT_LEG_FIXED,
    WEFT_LEG_CHOSEN, /* adaptive routing may move traffic between it and the others of its place */
    WEFT_LEG_DETOUR, /* the same, after the direct way of its place */
    WEFT_LEG_ACK,    /* it takes room on its link, but never waits for any */
} WeftLegKind;

/* Legs join *places*. Those from one place lie together, and after all that lead to it. */
typedef struct {
    double share; /* of the traffic's bytes */
    uint32_t link;
    uint32_t input; /* the link before it; WEFT_NONE at a host, or where the way is not kept */
    uint32_t from, to;
    float split;    /* of what leaves its place */
    float handicap; /* of a chosen leg: how much fuller than it is its way seems */
    float queues;   /* without an input: how many of a switch's queues its traffic stands in */
    uint8_t lane, input_lane;
    WeftLegKind kind : 8;
    /* Of a stream's own legs. */
    uint32_t turn;
    bool is_limit; /* its link is as full as the one that limits the stream */
    float packets; /* that it brought to a bundle */
} WeftLeg;

typedef struct {
    WeftLeg *legs;
    uint32_t leg_count, leg_limit;
    uint32_t place_count; /* place 0 has no choice and no cost, and joins nothing */
    bool adapts;
    double sent_share, lost_share; /* in all, and of that what has no route or meets a dead link */
} WeftFootprint;

/* Also makes a zeroed one ready. */
void weft_footprint_empty(WeftFootprint *footprint);
void weft_footprint_clear(WeftFootprint *footprint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftFootprint, weft_footprint_clear)
/* Of no more memory than it needs. */
WeftFootprint weft_footprint_copy(const WeftFootprint *footprint);

static inline void weft_footprint_add(WeftFootprint *footprint, WeftLeg leg)
{
    if (footprint->leg_count == footprint->leg_limit) {
        footprint->leg_limit = 2 * footprint->leg_limit + 16;
        footprint->legs = g_renew(WeftLeg, footprint->legs, footprint->leg_limit);
    }
    footprint->legs[footprint->leg_count++] = leg;
}

/* A leg that is joined to no other. */
static inline WeftLeg weft_lone_leg(uint32_t link, double share)
{
    return (WeftLeg){ .share = share, .link = link, .input = WEFT_NONE, .split = 1, .queues = 1 };
}

/* A lone leg on each of its links. */
void weft_footprint_add_tree(WeftFootprint *footprint, const WeftLinks *links,
                             const WeftFlowClass *class, const WeftFlowTree *tree, double share);
void weft_footprint_append(WeftFootprint *footprint, const WeftFootprint *more);
/* Joins the legs that take the same turn, unless it adapts. Without back-pressure, only the
 * lane that they turn into matters. */
void weft_footprint_merge(WeftFootprint *footprint, const WeftLinks *links);
void weft_footprint_scale(WeftFootprint *footprint, double factor);
bool weft_footprint_meets_dead_link(const WeftFootprint *footprint, const WeftLinks *links);

/* Means over the traffic. */
typedef struct {
    double delay_ps; /* of a packet's last byte, from leaving its host */
    double hops;     /* between switches */
} WeftJourney;

WeftJourney weft_footprint_journey(const WeftFootprint *footprint, const WeftLinks *links,
                                   const WeftFlowClass *class);

/* One round of adaptive routing has two steps. The first moves the splits away from the ways whose
 * fullest links are fullest, by `loads` that include this traffic. A link with queues seems fuller
 * by the factor `pressure`. It returns the largest share of a place's traffic that moved. */
double weft_footprint_split(WeftFootprint *footprint, const WeftLinks *links, const double *loads,
                            double pressure);
/* The second makes the shares follow. */
void weft_footprint_follow_splits(WeftFootprint *footprint);
