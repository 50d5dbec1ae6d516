/* A steady pattern is streams that never end, each at most at the rate that is offered. A host that
 * has one partner is a stream of its own. Hosts that spread their traffic all meet at the same full
 * links, so where they are many they are one stream together. */
#include "base/random.h"
#include "flow/costs.h"
#include "flow/gang.h"
#include "flow/simulation.h"

enum {
    MOST_SEPARATE_SENDERS = 256,
};

typedef struct {
    uint32_t traffic_class;
    uint32_t first, end; /* members */
    bool has_partners;
    uint32_t plane_first, plane_end; /* the members that they spread their traffic over, if any */
    uint32_t stream;                 /* WEFT_NO_ITEM once it is stopped */
    double offered_bytes_per_ps, busiest_bytes_per_ps; /* payload of all; wire bytes of one */
    WeftJourney journey;
    WeftTime start_ps;
    WeftPayload moved; /* before it was stopped */
} Steady;

GArray *weft_steady_new(void)
{
    return g_array_new(false, false, sizeof(Steady));
}

static Steady *steady_at(const WeftFlows *flows, guint index)
{
    return &g_array_index(flows->steady, Steady, index);
}

static const WeftTrafficClass *class_of(const WeftFlows *flows, uint32_t traffic_class)
{
    return &weft_testbed_mix(flows->workload->testbed).classes[traffic_class];
}

static double offered_bytes_per_ps(const WeftFlows *flows, const WeftTrafficClass *class,
                                   uint32_t member)
{
    return weft_class_load(class, flows->workload->load) *
           weft_bytes_per_ps(
               flows->routed.full_load_bits_per_s[class->traffic.demand.members[member]]);
}

static double wire_share(const WeftFlowClass *costs)
{
    return weft_wire_bytes(costs->typical_bytes, costs->mtu_bytes, costs->overhead_bytes) /
           costs->typical_bytes;
}

static WeftMessage typical_message(const WeftFlows *flows, const Steady *steady)
{
    const WeftTraffic *traffic = &class_of(flows, steady->traffic_class)->traffic;
    const WeftDemand *demand = &traffic->demand;
    uint32_t partner = demand->partners[steady->first];
    return (WeftMessage){ .bytes = (uint64_t)traffic->sizes.mean_bytes,
                          .source = demand->members[steady->first],
                          .destination =
                              demand->members[partner == WEFT_NONE ? steady->first : partner],
                          .traffic_class = steady->traffic_class,
                          .more_receivers = weft_demand_receivers(demand) - 1 };
}

static void route_members(WeftFlows *flows, Steady *steady, uint32_t from, uint32_t to,
                          double bytes_per_ps)
{
    const WeftTraffic *traffic = &class_of(flows, steady->traffic_class)->traffic;
    const WeftFlowClass *costs = &flows->plan->classes[steady->traffic_class];
    WeftPair pair = { traffic->demand.members[from], traffic->demand.members[to],
                      weft_random_vary((uint32_t)traffic->seed + to, from), bytes_per_ps };
    steady->offered_bytes_per_ps += bytes_per_ps;
    if (!weft_share_a_node(&flows->links, pair.source, pair.destination))
        pair.share *= wire_share(costs);
    weft_route_pair(flows->router, costs, pair, &flows->footprint);
    weft_route_acks(flows->router, costs, pair, &flows->footprint);
}

static void route_partners(WeftFlows *flows, Steady *steady)
{
    const WeftTrafficClass *class = class_of(flows, steady->traffic_class);
    const WeftDemand *demand = &class->traffic.demand;
    for (uint32_t member = steady->first; member < steady->end; member++)
        if (weft_demand_has_partner(demand, member))
            route_members(flows, steady, member, demand->partners[member],
                          demand->partner_share * offered_bytes_per_ps(flows, class, member));
}

static double spread_bytes_per_ps(const WeftFlows *flows, const WeftTrafficClass *class,
                                  uint32_t member)
{
    const WeftDemand *demand = &class->traffic.demand;
    return offered_bytes_per_ps(flows, class, member) *
           (weft_demand_has_partner(demand, member) ? 1 - demand->partner_share : 1);
}

static void route_to_each(WeftFlows *flows, Steady *steady)
{
    const WeftTrafficClass *class = class_of(flows, steady->traffic_class);
    const WeftDemand *demand = &class->traffic.demand;
    uint32_t member = steady->first;
    double each = spread_bytes_per_ps(flows, class, member) /
                  (steady->plane_end - steady->plane_first - !demand->include_self);
    for (uint32_t other = steady->plane_first; other < steady->plane_end; other++)
        if (other != member || demand->include_self)
            route_members(flows, steady, member, other, each);
}

static void route_spread(WeftFlows *flows, Steady *steady)
{
    const WeftTrafficClass *class = class_of(flows, steady->traffic_class);
    const WeftFlowClass *costs = &flows->plan->classes[steady->traffic_class];
    const WeftDemand *demand = &class->traffic.demand;
    uint32_t count = steady->end - steady->first;
    g_autofree WeftMember *members = g_new(WeftMember, count);
    for (uint32_t i = 0, member = steady->first; i < count; i++, member++) {
        double rate = spread_bytes_per_ps(flows, class, member);
        steady->offered_bytes_per_ps += rate;
        members[i] =
            (WeftMember){ demand->members[member], rate / (count - !demand->include_self), 1 };
    }
    weft_route_clique(&flows->survey, costs,
                      (WeftCrowd){ members, count, demand->include_self, wire_share(costs) },
                      &flows->footprint);
}

static void route_multicast(WeftFlows *flows, Steady *steady, const WeftFlowTree *tree)
{
    const WeftFlowClass *costs = &flows->plan->classes[steady->traffic_class];
    double rate =
        offered_bytes_per_ps(flows, class_of(flows, steady->traffic_class), steady->first);
    weft_route_tree(flows, steady->traffic_class, tree);
    weft_footprint_scale(&flows->footprint, rate * wire_share(costs));
    steady->offered_bytes_per_ps = rate * tree->host_count;
}

static const WeftFootprint *route(void *context, uint32_t index)
{
    WeftFlows *flows = context;
    Steady *steady = steady_at(flows, index);
    const WeftFlowClass *costs = &flows->plan->classes[steady->traffic_class];
    WeftMessage message = typical_message(flows, steady);
    const WeftFlowTree *tree = costs->tree ? costs->tree(costs, &message) : NULL;
    weft_footprint_empty(&flows->footprint);
    steady->offered_bytes_per_ps = 0;
    if (tree)
        route_multicast(flows, steady, tree);
    else if (steady->has_partners)
        route_partners(flows, steady);
    if (steady->plane_first == steady->first && steady->plane_end == steady->end)
        route_spread(flows, steady);
    else if (steady->plane_end > 0)
        route_to_each(flows, steady);
    steady->busiest_bytes_per_ps = weft_scale_to_sender(&flows->survey, &flows->footprint);
    if (!tree)
        steady->journey = weft_footprint_journey(&flows->footprint, &flows->links, costs);
    return &flows->footprint;
}

static double ceiling_of(const WeftFlows *flows, const Steady *steady)
{
    const WeftFlowClass *costs = &flows->plan->classes[steady->traffic_class];
    WeftMessage message = typical_message(flows, steady);
    double gap_ps = (double)costs->send_cost(costs, &message).gap_ps;
    double by_gap =
        gap_ps > 0 ? costs->typical_bytes * wire_share(costs) / gap_ps : (double)INFINITY;
    double by_window = weft_window_bytes_per_ps(
        costs, steady->journey.delay_ps,
        flows->links.bytes_per_ps[weft_host_port(flows->routed.fabric, message.source)]);
    double by_pair =
        steady->plane_end ? (double)INFINITY : weft_bytes_per_ps(costs->pair_bits_per_s);
    return fmin(fmin(steady->busiest_bytes_per_ps, by_pair), fmin(by_gap, by_window));
}

static void start(WeftFlows *flows, Steady wanted)
{
    static const WeftStreamOwner owner = { .route = route };
    uint32_t index = flows->steady->len;
    wanted.start_ps = flows->now_ps;
    g_array_append_val(flows->steady, wanted);
    const WeftFootprint *footprint = route(flows, index);
    Steady *steady = steady_at(flows, index);
    WeftStreamTerms terms = { &owner,
                              index,
                              steady->traffic_class,
                              WEFT_NONE,
                              ceiling_of(flows, steady),
                              .run_bytes = INFINITY,
                              .has_free_pairs = steady->plane_end > 0 };
    WeftLoad load = { INFINITY, steady->offered_bytes_per_ps / steady->busiest_bytes_per_ps };
    steady->stream = weft_stream_start(flows->fluid, terms, footprint, load);
}

/* Adaptive routes and detours even the senders out. */
static void start_spread(WeftFlows *flows, Steady all)
{
    const WeftRouting *routing = flows->routed.routing;
    uint32_t count = class_of(flows, all.traffic_class)->traffic.demand.member_count;
    if (count > MOST_SEPARATE_SENDERS || !flows->plan->has_back_pressure ||
        routing->selection != WEFT_SELECT_RANDOM || routing->waypoint_count > 0) {
        start(flows, all);
        return;
    }
    for (all.end = all.first + 1; all.end <= all.plane_end; all.first = all.end++)
        start(flows, all);
}

void weft_start_steady(WeftFlows *flows, uint32_t traffic_class)
{
    const WeftTrafficClass *class = class_of(flows, traffic_class);
    const WeftDemand *demand = &class->traffic.demand;
    if (flows->classes[traffic_class].is_silenced ||
        !(weft_class_load(class, flows->workload->load) > 0))
        return;
    /* Under back-pressure, what a host cannot send to its partner holds up the rest. */
    bool spreads = demand->partner_share < 1, is_joint = spreads && flows->plan->has_back_pressure;
    for (uint32_t member = 0; !is_joint && member < demand->member_count; member++)
        if (weft_demand_has_partner(demand, member))
            start(flows, (Steady){ traffic_class, member, member + 1, .has_partners = true });
    for (uint32_t first = 0, end; spreads && first < demand->member_count; first = end) {
        end = weft_demand_plane_end(demand, first);
        if (end - first > !demand->include_self)
            start_spread(flows,
                         (Steady){ traffic_class, first, end, is_joint, first, .plane_end = end });
    }
}

static WeftPayload moved_by(const WeftFlows *flows, const Steady *steady)
{
    return steady->stream ? weft_stream_payload(flows->fluid, steady->stream) : steady->moved;
}

void weft_stop_steady(WeftFlows *flows, uint32_t traffic_class)
{
    flows->classes[traffic_class].is_silenced = true;
    for (guint i = 0; i < flows->steady->len; i++) {
        Steady *steady = steady_at(flows, i);
        if (steady->traffic_class != traffic_class || !steady->stream)
            continue;
        steady->moved = weft_stream_unload(flows->fluid, steady->stream);
        weft_count_load(flows, traffic_class, (uint64_t)steady->moved.sent_bytes, steady->moved);
        weft_stream_stop(flows->fluid, steady->stream);
        steady->stream = WEFT_NO_ITEM;
    }
}

WeftHostBacklogs weft_steady_backlogs(const WeftFlows *flows, uint32_t traffic_class)
{
    WeftHostBacklogs backlogs = { 0 };
    for (guint i = 0; i < flows->steady->len; i++) {
        const Steady *steady = steady_at(flows, i);
        double offered = steady->offered_bytes_per_ps * (double)(flows->now_ps - steady->start_ps);
        double unsent = offered - moved_by(flows, steady).sent_bytes;
        if (steady->traffic_class != traffic_class || unsent < 1e-4 * offered)
            continue;
        unsent /= weft_class_receivers(class_of(flows, traffic_class));
        backlogs.total_bytes += unsent;
        backlogs.worst_host_bytes =
            fmax(backlogs.worst_host_bytes, unsent / (steady->end - steady->first));
    }
    return backlogs;
}

void weft_count_steady(const WeftFlows *flows, uint32_t traffic_class, WeftTransportCounts *counts)
{
    double mean_bytes = class_of(flows, traffic_class)->traffic.sizes.mean_bytes;
    counts->messages = (uint64_t)((double)counts->received_bytes / mean_bytes);
    counts->lost_messages = (uint64_t)((double)counts->forsaken_bytes / mean_bytes);
    counts->begun_messages = counts->messages + counts->lost_messages;
    counts->message_bytes = counts->received_bytes;
}

WeftJourneys weft_steady_journeys(const WeftFlows *flows)
{
    WeftJourneys sum = { 0 };
    for (guint i = 0; i < flows->steady->len; i++) {
        const Steady *steady = steady_at(flows, i);
        WeftPayload moved = moved_by(flows, steady);
        double count = (moved.sent_bytes - moved.lost_bytes) /
                       class_of(flows, steady->traffic_class)->traffic.sizes.mean_bytes;
        sum = (WeftJourneys){ sum.count + count, sum.hops + count * steady->journey.hops };
    }
    return sum;
}
