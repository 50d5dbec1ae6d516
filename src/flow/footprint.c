#include "flow/footprint.h"

#include "flow/costs.h"

#include <math.h>

/* Of an even split. A way with less is given up, and one that is tried again starts with more. */
static const double least_split = 0.02, trial_split = 0.1;
/* No way seems emptier, so that one round cannot move everything. */
static const double least_cost_share = 0.25;

void weft_footprint_empty(WeftFootprint *footprint)
{
    *footprint =
        (WeftFootprint){ footprint->legs, .leg_limit = footprint->leg_limit, .place_count = 1 };
}

void weft_footprint_clear(WeftFootprint *footprint)
{
    g_free(footprint->legs);
}

WeftFootprint weft_footprint_copy(const WeftFootprint *footprint)
{
    WeftFootprint copy = *footprint;
    copy.legs = g_memdup2(copy.legs, copy.leg_count * sizeof *copy.legs);
    copy.leg_limit = copy.leg_count;
    return copy;
}

void weft_footprint_add_tree(WeftFootprint *footprint, const WeftLinks *links,
                             const WeftFlowClass *class, const WeftFlowTree *tree, double share)
{
    for (uint32_t i = 0; i < tree->port_count; i++) {
        WeftLeg leg = weft_lone_leg(weft_link_of(links, tree->ports[i]), share);
        leg.lane = (uint8_t)(class->lane_group * WEFT_MAX_LANES);
        weft_footprint_add(footprint, leg);
    }
}

void weft_footprint_append(WeftFootprint *footprint, const WeftFootprint *more)
{
    uint32_t offset = footprint->place_count - 1;
    for (uint32_t i = 0; i < more->leg_count; i++) {
        WeftLeg leg = more->legs[i];
        leg.from += leg.from ? offset : 0;
        leg.to += leg.to ? offset : 0;
        weft_footprint_add(footprint, leg);
    }
    footprint->place_count += more->place_count - 1;
    footprint->adapts |= more->adapts;
    footprint->sent_share += more->sent_share;
    footprint->lost_share += more->lost_share;
}

static guint hash_turn(const void *key)
{
    const WeftLeg *leg = key;
    return leg->link * 0x9e3779b9u + leg->input * 31 + leg->lane;
}

static gboolean is_same_turn(const void *key, const void *other_key)
{
    const WeftLeg *leg = key, *other = other_key;
    return leg->link == other->link && leg->input == other->input && leg->lane == other->lane &&
           leg->input_lane == other->input_lane && leg->kind == other->kind;
}

void weft_footprint_merge(WeftFootprint *footprint, const WeftLinks *links)
{
    if (footprint->adapts)
        return;
    g_autoptr(GHashTable) turns = g_hash_table_new(hash_turn, is_same_turn);
    uint32_t count = 0;
    for (uint32_t i = 0; i < footprint->leg_count; i++) {
        if (!links->plan->has_back_pressure) {
            footprint->legs[i].input = WEFT_NONE;
            footprint->legs[i].input_lane = 0;
        }
        WeftLeg *kept = g_hash_table_lookup(turns, &footprint->legs[i]);
        if (kept) {
            kept->share += footprint->legs[i].share;
            continue;
        }
        footprint->legs[count] = footprint->legs[i];
        g_hash_table_add(turns, &footprint->legs[count++]);
    }
    footprint->leg_count = count;
}

void weft_footprint_scale(WeftFootprint *footprint, double factor)
{
    for (uint32_t i = 0; i < footprint->leg_count; i++)
        footprint->legs[i].share *= factor;
    footprint->sent_share *= factor;
    footprint->lost_share *= factor;
}

bool weft_footprint_meets_dead_link(const WeftFootprint *footprint, const WeftLinks *links)
{
    for (uint32_t i = 0; links->plan->changes->len > 0 && i < footprint->leg_count; i++) {
        const WeftLeg *leg = &footprint->legs[i];
        if (leg->kind != WEFT_LEG_ACK && leg->share > 0 && weft_link_is_dead(links, leg->link))
            return true;
    }
    return false;
}

static double delay_ps(const WeftLinks *links, const WeftFlowClass *class, uint32_t link)
{
    const WeftFlowPlan *plan = links->plan;
    if (link >= links->fabric->port_count)
        return weft_leaves_host(links, link) ? (double)plan->node_delay_ps : 0;
    double stored_ps = plan->stores_and_forwards && !weft_leaves_host(links, link)
                           ? weft_sending_ps(weft_packet_bytes(class), plan->links[link].bits_per_s)
                           : 0;
    return (double)plan->links[link].delay_ps + stored_ps;
}

WeftJourney weft_footprint_journey(const WeftFootprint *footprint, const WeftLinks *links,
                                   const WeftFlowClass *class)
{
    WeftJourney sum = { 0 };
    for (const WeftLeg *leg = footprint->legs; leg < footprint->legs + footprint->leg_count;
         leg++) {
        if (leg->kind == WEFT_LEG_ACK)
            continue;
        sum.delay_ps += leg->share * delay_ps(links, class, leg->link);
        sum.hops += weft_joins_switches(links, leg->link) ? leg->share : 0;
    }
    return (WeftJourney){ sum.delay_ps / footprint->sent_share, sum.hops / footprint->sent_share };
}

typedef struct {
    const WeftLinks *links;
    const double *loads;
    const double *costs; /* of each place: the use of the fullest link ahead, on average */
    double pressure;
} Balancing;

/* No choice avoids a host's link. */
static double cost_of(const Balancing *balancing, const WeftLeg *leg)
{
    double ahead = leg->to ? balancing->costs[leg->to] : 0;
    if (leg->to == 0 || weft_leaves_host(balancing->links, leg->link))
        return ahead;
    double use = balancing->loads[leg->link] / weft_link_capacity(balancing->links, leg->link);
    return fmax(ahead, use > WEFT_QUEUEING_USE ? use * balancing->pressure : use);
}

static double weighed_cost(const Balancing *balancing, const WeftLeg *leg)
{
    return (double)leg->handicap * cost_of(balancing, leg);
}

/* A packet draws one detour, and takes that or the direct way. */
static void limit_detours(WeftLeg *legs, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        float excess = fmaxf(legs[i].split - 1 / (float)(count - 1), 0);
        legs[i].split -= excess;
        legs->split += excess;
    }
}

static double split_anew(const Balancing *balancing, WeftLeg *legs, uint32_t count)
{
    double mean = 0, sum = 0, moved = 0;
    for (uint32_t i = 0; i < count; i++)
        mean += (double)legs[i].split * weighed_cost(balancing, &legs[i]);
    if (!(mean > 0))
        return 0;
    for (uint32_t i = 0; i < count; i++) {
        double cost = weighed_cost(balancing, &legs[i]);
        double split = (double)legs[i].split * mean / fmax(cost, least_cost_share * mean);
        if (cost < mean * WEFT_QUEUEING_USE)
            split = fmax(split, trial_split / count);
        else if (split < least_split / count)
            split = 0;
        moved += fabs(split - (double)legs[i].split) / 2;
        legs[i].split = (float)split;
        sum += split;
    }
    for (uint32_t i = 0; i < count; i++)
        legs[i].split = (float)((double)legs[i].split / sum);
    if (legs[1].kind == WEFT_LEG_DETOUR)
        limit_detours(legs, count);
    return moved;
}

static uint32_t legs_of_place(const WeftLeg *legs, const WeftLeg *end)
{
    uint32_t count = 1;
    while (legs + count < end && legs[count].from == legs->from)
        count++;
    return count;
}

double weft_footprint_split(WeftFootprint *footprint, const WeftLinks *links, const double *loads,
                            double pressure)
{
    g_autofree double *costs = g_new0(double, footprint->place_count);
    Balancing balancing = { links, loads, costs, pressure };
    WeftLeg *end = footprint->legs + footprint->leg_count;
    for (WeftLeg *leg = end; leg-- > footprint->legs;)
        costs[leg->from] += (double)leg->split * cost_of(&balancing, leg);
    double moved = 0;
    for (WeftLeg *legs = footprint->legs; legs < end;) {
        uint32_t count = legs_of_place(legs, end);
        if (legs->kind == WEFT_LEG_CHOSEN)
            moved = fmax(moved, split_anew(&balancing, legs, count));
        legs += count;
    }
    return moved;
}

void weft_footprint_follow_splits(WeftFootprint *footprint)
{
    g_autofree double *inflows = g_new0(double, footprint->place_count);
    WeftLeg *end = footprint->legs + footprint->leg_count;
    for (const WeftLeg *leg = footprint->legs; leg < end; leg++)
        inflows[leg->from] += leg->input == WEFT_NONE ? leg->share : 0;
    for (WeftLeg *leg = footprint->legs; leg < end; leg++) {
        if (leg->from == 0)
            continue;
        leg->share = inflows[leg->from] * (double)leg->split;
        inflows[leg->to] += leg->share;
    }
}
