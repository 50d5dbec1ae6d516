#include "flow/clique.h"

#include "base/random.h"
#include "flow/bundles.h"

#include <math.h>

enum {
    /* Adaptive routes are balanced in batches, each against those before it. */
    BATCH_LEGS = 1 << 20,
    /* So many more paths than these come close to an even split. */
    MOST_DRAWN_PATHS = 1 << 21,
    DETOURS_IN_ALL = 1 << 17,
    MOST_DETOURS = 64,
    /* Pairs of a switch and a destination. Past that, a regular shape's arithmetic takes over. */
    MOST_SEARCHES = 1 << 22,
};

typedef struct {
    WeftSurvey *survey;
    const WeftFlowClass *class;
    WeftCrowd crowd;
    WeftFootprint *footprint;
    double hosts_ps; /* that the busiest host's link needs */

    /* The members are in the order of their nodes. */
    uint32_t *node_starts, *homes; /* of each: its node's first, and its switch's place below */
    WeftPair *switches;            /* a member of each, and all that they send */
    uint32_t switch_count;
    GArray *used; /* of WeftLeg: the links between switches that have loads */
} Clique;

static uint32_t host_of(const WeftMember *member)
{
    return weft_endpoint_host(member->endpoint);
}

static uint32_t node_of(const WeftLinks *links, const WeftMember *member)
{
    return links->plan->nodes ? links->plan->nodes[host_of(member)] : host_of(member);
}

/* One member stands for all of its switch, so those whose links have died must be kept apart. */
static uint32_t switch_of(const WeftLinks *links, const WeftMember *member)
{
    bool is_cut_off = weft_link_is_dead(links, weft_host_port(links->fabric, host_of(member)));
    return is_cut_off ? WEFT_NONE : weft_host_switch(links->fabric, host_of(member));
}

static int by_node(const void *left, const void *right, void *links)
{
    uint32_t one = node_of(links, left);
    uint32_t other = node_of(links, right);
    return (one > other) - (one < other);
}

static void sort_members(Clique *clique)
{
    const WeftLinks *links = clique->survey->links;
    WeftMember *members = clique->crowd.members;
    g_qsort_with_data(members, (int)clique->crowd.count, sizeof *members, by_node, (void *)links);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < clique->crowd.count; i++) {
        bool is_first = i == 0 || by_node(&members[i - 1], &members[i], (void *)links) != 0;
        clique->node_starts[i] = is_first ? i : clique->node_starts[i - 1];
        void *key = GUINT_TO_POINTER(switch_of(links, &members[i]));
        WeftPair *home = g_hash_table_lookup(places, key);
        if (!home) {
            home = &clique->switches[clique->switch_count++];
            *home = (WeftPair){ .source = host_of(&members[i]) };
            g_hash_table_insert(places, key, home);
        }
        home->share += members[i].sends;
        clique->homes[i] = (uint32_t)(home - clique->switches);
    }
}

static bool is_in_node_of(const Clique *clique, uint32_t other, uint32_t member)
{
    return other < clique->crowd.count && clique->node_starts[other] == clique->node_starts[member];
}

static void add_leg(Clique *clique, WeftLeg leg)
{
    if (!(leg.share > 0))
        return;
    if (leg.link < clique->survey->links->fabric->port_count)
        leg.lane |= (uint8_t)(clique->class->lane_group * WEFT_MAX_LANES);
    weft_footprint_add(clique->footprint, leg);
    if (weft_leaves_host(clique->survey->links, leg.link))
        clique->footprint->sent_share += leg.share;
    /* Acknowledgements go between the same hosts, and so nearly by the same links. */
    if (leg.link < clique->survey->links->fabric->port_count && weft_acks_count(clique->class)) {
        leg = weft_lone_leg(leg.link, leg.share * clique->class->ack_share);
        leg.kind = WEFT_LEG_ACK;
        weft_footprint_add(clique->footprint, leg);
    }
}

/* A switch's output has a queue for each input that feeds it, and about half of them do. */
static float queues_at(const Clique *clique, uint32_t link)
{
    const WeftLinks *links = clique->survey->links;
    uint32_t inputs = MAX(weft_radix(links->fabric, links->fabric->ports[link].device) / 2,
                          weft_link_width(links, link));
    return (float)MIN(inputs, clique->crowd.count - 1);
}

static void load_host(Clique *clique, uint32_t index, WeftMember all)
{
    const WeftLinks *links = clique->survey->links;
    const WeftMember *members = clique->crowd.members, *own = &members[index];
    WeftMember mates = { 0 };
    for (uint32_t i = clique->node_starts[index]; is_in_node_of(clique, i, index); i++) {
        mates.sends += i == index ? 0 : members[i].sends;
        mates.receives += i == index ? 0 : members[i].receives;
    }
    double to_self = clique->crowd.includes_self ? 0 : own->sends * own->receives;
    double out = own->sends * (all.receives - mates.receives) - to_self;
    double in = own->receives * (all.sends - mates.sends) - to_self;
    uint32_t port = weft_host_port(links->fabric, host_of(own));
    WeftLeg last = weft_lone_leg(links->fabric->ports[port].peer, in * clique->crowd.wire_share);
    last.queues = queues_at(clique, last.link);
    add_leg(clique, weft_lone_leg(port, out * clique->crowd.wire_share));
    add_leg(clique, last);
    add_leg(clique, weft_lone_leg(weft_node_link(links, own->endpoint, false),
                                  own->sends * mates.receives));
    add_leg(clique,
            weft_lone_leg(weft_node_link(links, own->endpoint, true), own->receives * mates.sends));
    clique->hosts_ps = fmax(clique->hosts_ps,
                            fmax(out, in) * clique->crowd.wire_share / links->bytes_per_ps[port]);
}

static WeftMember sum_members(const Clique *clique)
{
    WeftMember all = { 0 };
    for (uint32_t i = 0; i < clique->crowd.count; i++) {
        all.sends += clique->crowd.members[i].sends;
        all.receives += clique->crowd.members[i].receives;
    }
    return all;
}

static void load_hosts(Clique *clique)
{
    WeftMember all = sum_members(clique);
    for (uint32_t i = 0; i < clique->crowd.count; i++)
        load_host(clique, i, all);
}

/* Takes the batch into the loads. `done` is the share of all the traffic that they then hold. */
static void take_batch(Clique *clique, double done)
{
    WeftSurvey *survey = clique->survey;
    WeftFootprint *batch = &survey->batch;
    for (const WeftLeg *leg = batch->legs; leg < batch->legs + batch->leg_count; leg++) {
        /* Even a leg that has no share yet marks its link. */
        if (survey->loads[leg->link] == 0)
            g_array_append_vals(clique->used, leg, 1);
        survey->loads[leg->link] += leg->share + DBL_MIN;
    }
    weft_survey_balance(survey, batch, done * clique->hosts_ps);
    clique->footprint->lost_share += batch->lost_share;
    weft_footprint_empty(batch);
}

static void end_destination(Clique *clique, uint32_t done, uint32_t count)
{
    const WeftFootprint *batch = &clique->survey->batch;
    if (!batch->adapts || batch->leg_count > BATCH_LEGS || done == count)
        take_batch(clique, (double)done / count);
}

static void follow_each_pair(Clique *clique)
{
    const WeftMember *members = clique->crowd.members;
    for (uint32_t to = 0; to < clique->crowd.count; to++) {
        for (uint32_t from = 0; from < clique->crowd.count; from++) {
            WeftPair pair = { host_of(&members[from]), host_of(&members[to]),
                              weft_random_vary(from, to),
                              members[from].sends * members[to].receives *
                                  clique->crowd.wire_share };
            if (!is_in_node_of(clique, from, to))
                weft_route_pair(clique->survey->router, clique->class, pair,
                                &clique->survey->batch);
        }
        end_destination(clique, to + 1, clique->crowd.count);
    }
}

/* From each switch to some members that are reached alike. */
static void list_pairs(const Clique *clique, const uint32_t *members, uint32_t count,
                       WeftPair *pairs)
{
    const WeftMember *all = clique->crowd.members;
    double receives = 0, wire_share = clique->crowd.wire_share;
    for (uint32_t i = 0; i < count; i++)
        receives += all[members[i]].receives;
    for (uint32_t i = 0; i < clique->switch_count; i++)
        pairs[i] = (WeftPair){ clique->switches[i].source, host_of(&all[*members]),
                               weft_random_vary(*members, 0),
                               clique->switches[i].share * receives * wire_share };
    for (const uint32_t *to = members; to < members + count; to++)
        for (uint32_t from = clique->node_starts[*to]; is_in_node_of(clique, from, *to); from++) {
            double *share = &pairs[clique->homes[from]].share;
            *share = fmax(*share - all[from].sends * all[*to].receives * wire_share, 0);
        }
}

/* Switches come in a scattered order, so that each batch is a fair sample. */
static int by_home(const void *left, const void *right, void *homes)
{
    uint32_t one = ((const uint32_t *)homes)[*(const uint32_t *)left] * 0x9e3779b9u;
    uint32_t other = ((const uint32_t *)homes)[*(const uint32_t *)right] * 0x9e3779b9u;
    return (one > other) - (one < other);
}

static bool reaches_hosts_alike(const WeftRouting *routing)
{
    return routing->is_by_destination_switch ||
           (routing->selection == WEFT_SELECT_LEAST_LOADED && !routing->may_lack_routes);
}

static void follow_each_destination(Clique *clique)
{
    WeftSurvey *survey = clique->survey;
    uint32_t count = clique->crowd.count;
    const WeftRouting *routing = weft_router_routing(survey->router);
    bool is_alike = reaches_hosts_alike(routing);
    double searches = (double)clique->switch_count * (is_alike ? clique->switch_count : count);
    uint32_t detours = (uint32_t)CLAMP(DETOURS_IN_ALL / searches, 1, MOST_DETOURS);
    g_autofree WeftPair *pairs = g_new0(WeftPair, clique->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    g_qsort_with_data(order, (int)count, sizeof *order, by_home, clique->homes);
    for (uint32_t first = 0, end = 1; first < count; first = end++) {
        while (is_alike && end < count && clique->homes[order[end]] == clique->homes[order[first]])
            end++;
        weft_report_step(routing->steps, "following the flows", first, count);
        list_pairs(clique, order + first, end - first, pairs);
        weft_route_crowd(survey->router, clique->class, pairs, clique->switch_count, detours,
                         &survey->batch);
        end_destination(clique, end, count);
    }
}

static bool is_even_among_all_hosts(const Clique *clique)
{
    const WeftMember *members = clique->crowd.members;
    for (uint32_t i = 0; i < clique->crowd.count; i++)
        if (weft_endpoint_slot(members[i].endpoint) > 0 || members[i].sends != members->sends ||
            members[i].receives != members->receives)
            return false;
    return clique->crowd.count == clique->survey->links->fabric->host_count;
}

static bool has_dead_link(const WeftLinks *links)
{
    for (guint i = 0; i < links->plan->changes->len; i++) {
        uint32_t port = g_array_index(links->plan->changes, WeftLinkChange, i).port;
        if (weft_link_is_dead(links, weft_link_of(links, port)))
            return true;
    }
    return false;
}

static void count_paths(Clique *clique, const WeftRouting *routing)
{
    const WeftLinks *links = clique->survey->links;
    const WeftMember *member = clique->crowd.members;
    g_autofree double *paths = g_new0(double, links->fabric->port_count);
    routing->count_paths(routing, paths);
    for (uint32_t port = 0; port < links->fabric->port_count; port++)
        if (paths[port] > 0)
            weft_footprint_add(&clique->survey->batch,
                               weft_lone_leg(weft_link_of(links, port),
                                             paths[port] * member->sends * member->receives *
                                                 clique->crowd.wire_share));
    take_batch(clique, 1);
}

/* Of one path of an average pair. */
static double path_share(const Clique *clique)
{
    WeftMember all = sum_members(clique);
    double count = clique->crowd.count;
    return all.sends * all.receives / (count * count) * clique->crowd.wire_share /
           clique->class->draws.count;
}

/* Hashed flows too many to follow still fall unevenly: a link's count is about normal, with its
 * mean as its variance. Returns the link's share, drawn so. */
static double scatter(const Clique *clique, uint32_t link, double share, double each)
{
    const WeftFlowDraws *draws = &clique->class->draws;
    const WeftMember *members = clique->crowd.members;
    uint32_t word =
        weft_random_vary(draws->salt(draws, host_of(members), host_of(members + 1)), link);
    double deviations = sqrt(weft_random_exponential(word, 2)) *
                        cos(2 * G_PI * weft_random_share(weft_random_vary(word, 0)));
    return fmax(share + deviations * sqrt(share * each), 0);
}

static void load_switches(Clique *clique)
{
    const WeftRouting *routing = weft_router_routing(clique->survey->router);
    double count = clique->crowd.count;
    weft_footprint_empty(&clique->survey->batch);
    bool is_followed =
        weft_keeps_to_paths(clique->class, routing->selection == WEFT_SELECT_LEAST_LOADED) &&
        count * count * MAX(clique->class->draws.count, 1) <= MOST_DRAWN_PATHS;
    double hashed_share =
        !is_followed && routing->spreading == WEFT_SPREAD_FLOWS && clique->class->draws.count > 0
            ? path_share(clique)
            : 0;
    if (is_followed)
        follow_each_pair(clique);
    else if (count * clique->switch_count > MOST_SEARCHES && routing->count_paths &&
             !has_dead_link(clique->survey->links) && is_even_among_all_hosts(clique))
        count_paths(clique, routing);
    else
        follow_each_destination(clique);
    for (guint i = 0; i < clique->used->len; i++) {
        const WeftLeg *first = &g_array_index(clique->used, WeftLeg, i);
        WeftLeg leg = weft_lone_leg(first->link, clique->survey->loads[first->link]);
        clique->survey->loads[leg.link] = 0;
        if (hashed_share > 0)
            leg.share = scatter(clique, leg.link, leg.share, hashed_share);
        leg.lane = first->lane;
        leg.queues = queues_at(clique, leg.link);
        if (weft_joins_switches(clique->survey->links, leg.link) && leg.share > 1e-30)
            add_leg(clique, leg);
    }
}

void weft_route_clique(WeftSurvey *survey, const WeftFlowClass *class, WeftCrowd crowd,
                       WeftFootprint *footprint)
{
    g_autofree uint32_t *node_starts = g_new0(uint32_t, crowd.count);
    g_autofree uint32_t *homes = g_new0(uint32_t, crowd.count);
    g_autofree WeftPair *switches = g_new(WeftPair, crowd.count);
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(WeftLeg));
    Clique clique = { survey, class,    crowd,       footprint, .node_starts = node_starts,
                      homes,  switches, .used = used };
    sort_members(&clique);
    load_hosts(&clique);
    load_switches(&clique);
}
