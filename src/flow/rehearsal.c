#include "flow/rehearsal.h"

#include "base/random.h"
#include "flow/fluid.h"

#include <math.h>

enum {
    MOST_FLOWS = 1 << 16,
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
    WeftStreamTerms terms = { &owner,      rehearsal->count, traffic_class,
                              pair.source, INFINITY,         INFINITY };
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

double weft_unfair_ps(WeftSurvey *survey, uint32_t traffic_class, const WeftPhase *phase,
                      WeftFootprint *footprint)
{
    const WeftFlowPlan *plan = survey->links->plan;
    if (phase->members->len == 0 || phase->members->len > MOST_FLOWS / LEAST_FLOWS ||
        !plan->has_back_pressure || !weft_can_starve(weft_router_routing(survey->router)))
        return 0;
    WeftBusiest busiest = weft_survey_busiest(survey, footprint);
    if (busiest.between_switches_ps <= busiest.at_hosts_ps)
        return 0;
    g_autofree uint32_t *streams = g_new(uint32_t, MOST_FLOWS);
    Rehearsal rehearsal = { .streams = streams };
    rehearsal.fluid = weft_fluid_new(survey->links, traffic_class + 1, &rehearsal);
    weft_footprint_empty(&rehearsal.all);
    for (guint i = 0; i < phase->cliques->len; i++) {
        WeftClique clique = g_array_index(phase->cliques, WeftClique, i);
        start_clique(&rehearsal, survey, traffic_class,
                     &g_array_index(phase->members, uint32_t, clique.first), clique.count,
                     MOST_FLOWS / phase->members->len);
    }
    double least_ps = flow_bytes * weft_busiest_ps(weft_survey_busiest(survey, &rehearsal.all));
    double stretch = least_ps > 0 ? (double)run(rehearsal.fluid) / least_ps : 0;
    weft_fluid_free(rehearsal.fluid);
    weft_footprint_clear(&rehearsal.all);
    return stretch * busiest.between_switches_ps;
}
