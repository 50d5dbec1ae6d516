#include "flow/rehearsal.h"

#include "flow/costs.h"
#include "flow/fluid.h"
#include "flow/spray.h"

enum {
    MOST_FLOWS = 1 << 16,
    MOST_LEGS = 1 << 20,
    /* Flows that spread wider even each other out. */
    MOST_LEGS_OF_A_FLOW = 32,
    /* Of each sender. Fewer would say more of the sample than of the phase. */
    LEAST_FLOWS = 16,
};

/* Long enough for rounding not to matter. */
static const double flow_bytes = 1e6;

typedef struct {
    WeftFluid *fluid;
    uint32_t *streams;
    uint32_t count;
    WeftFootprint all;
} Rehearsal;

static void stop(void *context, uint32_t flow)
{
    Rehearsal *rehearsal = context;
    weft_stream_unload(rehearsal->fluid, rehearsal->streams[flow]);
    weft_stream_stop(rehearsal->fluid, rehearsal->streams[flow]);
}

static void start(Rehearsal *rehearsal, WeftSurvey *survey, uint32_t traffic_class, WeftPair pair)
{
    static const WeftStreamOwner owner = { .end = stop };
    if (pair.source == pair.destination ||
        weft_share_a_node(survey->links, pair.source, pair.destination))
        return;
    weft_footprint_empty(&survey->batch);
    weft_route_pair(survey->router, &survey->links->plan->classes[traffic_class], pair,
                    &survey->batch);
    weft_footprint_append(&rehearsal->all, &survey->batch);
    WeftStreamTerms terms = { &owner,        rehearsal->count,
                              traffic_class, weft_endpoint_host(pair.source),
                              INFINITY,      .run_bytes = INFINITY };
    rehearsal->streams[rehearsal->count++] =
        weft_stream_start(rehearsal->fluid, terms, &survey->batch, (WeftLoad){ flow_bytes, 1 });
}

/* All send over the same distances, which keeps the links' loads nearly even. */
static void start_clique(Rehearsal *rehearsal, WeftSurvey *survey, uint32_t traffic_class,
                         const uint32_t *hosts, uint32_t count, uint32_t most_each)
{
    uint32_t each = MIN(count - 1, most_each);
    for (uint32_t i = 0; i < each; i++) {
        uint32_t distance = 1 + weft_sample(i, each, count - 1);
        for (uint32_t from = 0; from < count; from++)
            start(rehearsal, survey, traffic_class,
                  (WeftPair){ hosts[from], hosts[(from + distance) % count],
                              weft_random_vary(from, distance), 1 });
    }
}

static WeftTime run(WeftFluid *fluid)
{
    WeftTime end_ps = 0;
    for (WeftTime now_ps; (now_ps = weft_fluid_next_ps(fluid)) != WEFT_NEVER;) {
        weft_fluid_advance(fluid, now_ps);
        if (weft_fluid_next_end_ps(fluid) == now_ps) {
            weft_fluid_end_next(fluid);
            end_ps = now_ps;
        } else {
            weft_fluid_share(fluid);
        }
    }
    return end_ps;
}

/* Routes a few flows into the survey's batch. */
static void sample_flows(WeftSurvey *survey, const WeftFlowClass *class, const WeftPhase *phase)
{
    WeftClique clique = g_array_index(phase->cliques, WeftClique, 0);
    const uint32_t *hosts = weft_clique_members(phase, clique);
    weft_footprint_empty(&survey->batch);
    for (uint32_t i = 0; i < LEAST_FLOWS; i++)
        weft_route_pair(
            survey->router, class,
            (WeftPair){ hosts[0], hosts[weft_sample(i, LEAST_FLOWS, clique.count)], i, 1 },
            &survey->batch);
}

/* The fluid itself allows for chance in bundles. */
static bool sprays_over_cables(const WeftSurvey *survey)
{
    for (uint32_t i = 0; !survey->links->bundles && i < survey->batch.leg_count; i++)
        if (survey->batch.legs[i].split > 0 && survey->batch.legs[i].split < 1)
            return true;
    return false;
}

/* By which the messages take longer than their busiest link, if each sender has so many. */
static double find_stretch(WeftSurvey *survey, uint32_t traffic_class, const WeftPhase *phase,
                           uint32_t each)
{
    g_autofree uint32_t *streams = g_new(uint32_t, MOST_FLOWS);
    Rehearsal rehearsal = { .streams = streams };
    rehearsal.fluid = weft_fluid_new(survey->links, traffic_class + 1, &rehearsal);
    weft_footprint_empty(&rehearsal.all);
    for (guint i = 0; i < phase->cliques->len; i++) {
        WeftClique clique = g_array_index(phase->cliques, WeftClique, i);
        start_clique(&rehearsal, survey, traffic_class, weft_clique_members(phase, clique),
                     clique.count, each);
    }
    double least_ps = flow_bytes * weft_busiest_ps(weft_survey_busiest(survey, &rehearsal.all));
    double stretch = least_ps > 0 ? (double)run(rehearsal.fluid) / least_ps : 1;
    weft_fluid_free(rehearsal.fluid);
    weft_footprint_clear(&rehearsal.all);
    return stretch;
}

/* Packets for many outputs share a buffer, and an output with K of them to choose from idles for
 * 1 / 2K of its time, as a queue of constant service does. What is on the wire is no choice. A
 * fixed order of sending may settle into losing nothing: as calibrated against packets, it does so
 * from eight packets up, and below that makes up about two fifths of the rest. */
static double crowded_share(const WeftLinks *links, const WeftFlowClass *class, uint32_t link)
{
    double flying_bytes = 2 * (double)links->plan->links[link].delay_ps * links->bytes_per_ps[link];
    double packets = (links->plan->buffer_bytes - flying_bytes) / weft_packet_bytes(class);
    return 0.6 * fmax(1 / (2 * fmax(packets, 2)) - 1.0 / 16, 0);
}

/* Of the busiest of the hosts' links to switches; those within nodes have no such buffers. */
static double crowded_ps(const WeftSurvey *survey, const WeftFlowClass *class,
                         const WeftFootprint *footprint)
{
    const WeftLinks *links = survey->links;
    double most_ps = 0;
    for (const WeftLeg *leg = footprint->legs; leg < footprint->legs + footprint->leg_count; leg++)
        if (leg->link < links->fabric->port_count && weft_leaves_host(links, leg->link))
            most_ps = fmax(most_ps, survey->loads[leg->link] / links->bytes_per_ps[leg->link] /
                                        (1 - crowded_share(links, class, leg->link)));
    return most_ps;
}

static void mark_busiest(const WeftSurvey *survey, WeftFootprint *footprint, double busiest_ps)
{
    for (WeftLeg *leg = footprint->legs; leg < footprint->legs + footprint->leg_count; leg++) {
        double own_ps = survey->loads[leg->link] / survey->links->bytes_per_ps[leg->link];
        leg->is_limit = leg->kind != WEFT_LEG_ACK &&
                        weft_joins_switches(survey->links, leg->link) &&
                        own_ps > WEFT_QUEUEING_USE * busiest_ps;
    }
}

WeftUnfairness weft_find_unfairness(WeftSurvey *survey, uint32_t traffic_class,
                                    const WeftPhase *phase, WeftFootprint *footprint, double bytes)
{
    const WeftFlowClass *class = &survey->links->plan->classes[traffic_class];
    if (phase->members->len == 0 || !survey->links->plan->has_back_pressure)
        return (WeftUnfairness){ 0 };
    WeftBusiest busiest = weft_survey_load(survey, footprint);
    bool mixes = g_array_index(phase->cliques, WeftClique, 0).count > 2;
    double hosts_ps = mixes ? crowded_ps(survey, class, footprint) : 0;
    mark_busiest(survey, footprint, busiest.between_switches_ps);
    weft_survey_forget(survey, footprint);
    sample_flows(survey, class, phase);
    double stretch = 1, flow_legs = (double)survey->batch.leg_count / LEAST_FLOWS;
    if (sprays_over_cables(survey))
        stretch += weft_spray_excess(survey->links, class, bytes / weft_packet_bytes(class));
    uint32_t each = (uint32_t)fmin(MOST_FLOWS, MOST_LEGS / flow_legs) / phase->members->len;
    if (each >= LEAST_FLOWS && flow_legs <= MOST_LEGS_OF_A_FLOW &&
        busiest.between_switches_ps > busiest.at_hosts_ps)
        stretch = fmax(stretch, find_stretch(survey, traffic_class, phase, each));
    return (WeftUnfairness){ fmax(stretch * busiest.between_switches_ps, hosts_ps) * bytes,
                             busiest };
}
