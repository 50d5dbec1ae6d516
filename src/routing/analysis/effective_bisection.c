#include "routing/analysis/effective_bisection.h"

#include "base/random.h"
#include "fabric/distance.h"
#include "routing/analysis/trip.h"

#include <string.h>

enum {
    FEWEST_MATCHINGS = 10,
    MOST_MATCHINGS = 1000,
    ENOUGH_STEPS = 1000 * 1000, /* candidates looked at */
    /* Switches choose for each packet, so a flow with a choice of ways is cut into so many. */
    SUBFLOWS = 16,
};

/* A part of a flow that keeps to one path. */
typedef struct {
    uint32_t first_link, link_count; /* in Matching.links */
    double weight, bits_per_s;       /* its share of the flow, and the rate that the flow wants */
} Subflow;

typedef struct {
    const WeftRouting *routing;
    const WeftBisectionTrial *trial;
    GArray *subflows, *links;
    double *flows; /* by port */
    uint64_t draws, steps;
    bool had_choice;
} Matching;

static uint32_t draw_below(Matching *matching, uint32_t limit)
{
    WeftDraw draw = weft_draw(matching->trial->seed, 0, WEFT_DRAW_MATCHING, matching->draws++);
    return weft_random_below(draw.words[0], limit);
}

static double crowding(const Matching *matching, uint32_t at, WeftHop hop)
{
    uint32_t port = matching->routing->fabric->first_port[at] + hop.port;
    return (matching->flows[port] + 1.0 / SUBFLOWS) / matching->trial->bits_per_s[port];
}

static WeftHop choose(Matching *matching, uint32_t at, const WeftHop *hops, uint32_t count)
{
    while (count > 1 && hops[count - 1].is_escape && !hops[0].is_escape)
        count--;
    if (count == 1)
        return hops[0];
    matching->had_choice = true;
    uint32_t first = draw_below(matching, count);
    WeftHop best = hops[first];
    if (matching->routing->selection == WEFT_SELECT_LEAST_LOADED)
        for (uint32_t i = 1; i < count; i++)
            if (crowding(matching, at, hops[(first + i) % count]) < crowding(matching, at, best))
                best = hops[(first + i) % count];
    return best;
}

/* Adds the path's ports to the links. False if it is lost. */
static bool find_path(Matching *matching, uint32_t source, uint32_t destination)
{
    const WeftRouting *routing = matching->routing;
    WeftTrip trip = { routing, .query = weft_first_query(routing->fabric, source, destination) };
    if (routing->waypoint_count > 0 && !routing->detours_are_optional &&
        trip.query.at != trip.query.destination_switch) {
        matching->had_choice = true;
        trip.waypoint = &routing->waypoints[draw_below(matching, routing->waypoint_count)];
    }
    WeftHop hops[WEFT_MAX_CANDIDATES];
    for (size_t count; (count = weft_trip_hops(&trip, hops)) > 0;) {
        uint32_t port =
            weft_trip_take(&trip, choose(matching, trip.query.at, hops, (uint32_t)count));
        g_array_append_val(matching->links, port);
    }
    matching->steps += trip.steps;
    return trip.has_arrived;
}

static void add_flow(Matching *matching, uint32_t source, uint32_t destination)
{
    const double *host_bits_per_s = matching->trial->host_bits_per_s;
    uint32_t parts = matching->trial->hashed_paths ? matching->trial->hashed_paths : SUBFLOWS;
    matching->had_choice = false;
    for (uint32_t i = 0; i < (matching->had_choice ? parts : 1); i++) {
        Subflow subflow = { .first_link = matching->links->len,
                            .bits_per_s =
                                MIN(host_bits_per_s[source], host_bits_per_s[destination]) };
        if (!find_path(matching, source, destination)) {
            g_array_set_size(matching->links, subflow.first_link);
            continue;
        }
        subflow.link_count = matching->links->len - subflow.first_link;
        subflow.weight = matching->had_choice ? 1.0 / parts : 1;
        for (guint link = subflow.first_link; link < matching->links->len; link++)
            matching->flows[g_array_index(matching->links, uint32_t, link)] += subflow.weight;
        g_array_append_val(matching->subflows, subflow);
    }
}

static double sum_shares(const Matching *matching)
{
    double sum = 0;
    for (guint i = 0; i < matching->subflows->len; i++) {
        const Subflow *subflow = &g_array_index(matching->subflows, Subflow, i);
        double bits_per_s = subflow->bits_per_s;
        for (uint32_t link = 0; link < subflow->link_count; link++) {
            uint32_t port = g_array_index(matching->links, uint32_t, subflow->first_link + link);
            bits_per_s = MIN(bits_per_s, matching->trial->bits_per_s[port] / matching->flows[port]);
        }
        sum += subflow->weight * bits_per_s / subflow->bits_per_s;
    }
    return sum;
}

/* In a random order, each host that finds another of its plane waiting receives from that one. */
static uint32_t match_hosts(Matching *matching, const uint32_t *planes, uint32_t plane_count)
{
    const WeftFabric *fabric = matching->routing->fabric;
    g_autofree uint32_t *order = g_new0(uint32_t, fabric->host_count);
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t place = draw_below(matching, host + 1);
        order[host] = order[place];
        order[place] = host;
    }
    matching->steps += fabric->host_count;
    g_autofree uint32_t *waiting = g_new0(uint32_t, plane_count); /* a host plus 1 */
    uint32_t flow_count = 0;
    for (uint32_t i = 0; i < fabric->host_count; i++) {
        if (matching->trial->is_cut_off && matching->trial->is_cut_off[order[i]])
            continue;
        uint32_t *sender = &waiting[planes[weft_host_switch(fabric, order[i])]];
        if (*sender) {
            add_flow(matching, *sender - 1, order[i]);
            flow_count++;
        }
        *sender = *sender ? 0 : order[i] + 1;
    }
    return flow_count;
}

static double share_sampled(const Matching *matching, double count)
{
    return MAX(count / MOST_MATCHINGS,
               MIN(count / FEWEST_MATCHINGS, (double)matching->steps / ENOUGH_STEPS));
}

GArray *weft_sample_bisections(const WeftRouting *routing, const WeftBisectionTrial *trial)
{
    uint32_t plane_count = 0, port_count = routing->fabric->port_count;
    g_autofree uint32_t *planes = weft_switch_planes(routing->fabric, &plane_count);
    g_autoptr(GArray) subflows = g_array_new(false, false, sizeof(Subflow));
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(uint32_t));
    g_autofree double *flows = g_new(double, port_count);
    Matching matching = { routing, trial, subflows, links, .flows = flows };
    GArray *shares = g_array_new(false, false, sizeof(double));
    while (shares->len < (matching.steps < ENOUGH_STEPS ? MOST_MATCHINGS : FEWEST_MATCHINGS)) {
        weft_report_step(routing->steps, "sampling bisections",
                         share_sampled(&matching, shares->len), 1);
        memset(flows, 0, port_count * sizeof *flows);
        g_array_set_size(subflows, 0);
        g_array_set_size(links, 0);
        uint32_t flow_count = match_hosts(&matching, planes, plane_count);
        if (flow_count == 0)
            break;
        double share = sum_shares(&matching) / flow_count;
        g_array_append_val(shares, share);
    }
    return shares;
}
