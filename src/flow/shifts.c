#include "flow/shifts.h"

#include "base/random.h"

#include <math.h>

enum {
    /* Past that, a sample of the steps stands for them all. */
    MOST_PAIRS = 1 << 20,
    LEAST_STEPS = 32,
};

/* A member of a clique. */
typedef struct {
    double begins_ps, ends_ps; /* its present step */
    uint32_t partner, end_leg;
} Rank;

typedef struct {
    WeftSurvey *survey;
    const WeftFlowClass *class;
    const WeftPhase *phase;
    double wire_share;
    Rank *ranks;
} Shifting;

static void route_clique(const Shifting *shifting, WeftClique clique, uint32_t shift)
{
    WeftSurvey *survey = shifting->survey;
    const uint32_t *hosts = weft_clique_members(shifting->phase, clique);
    for (uint32_t place = 0; place < clique.count; place++) {
        uint32_t partner = shift < clique.count ? (place + shift) % clique.count : place;
        uint32_t from = clique.first + place, to = clique.first + partner;
        WeftPair pair = { hosts[place], hosts[partner], weft_random_vary(from, to),
                          (double)MAX(clique.bytes, 1) };
        if (!weft_share_a_node(survey->links, pair.source, pair.destination))
            pair.share *= shifting->wire_share;
        if (pair.source != pair.destination)
            weft_route_pair(survey->router, shifting->class, pair, &survey->batch);
        shifting->ranks[from].partner = to;
        shifting->ranks[from].end_leg = survey->batch.leg_count;
    }
}

static void take_step(const Shifting *shifting, uint32_t shift)
{
    const WeftPhase *phase = shifting->phase;
    WeftSurvey *survey = shifting->survey;
    weft_footprint_empty(&survey->batch);
    for (guint i = 0; i < phase->cliques->len; i++)
        route_clique(shifting, g_array_index(phase->cliques, WeftClique, i), shift);
    weft_survey_load(survey, &survey->batch);
    const WeftLeg *legs = survey->batch.legs;
    Rank *ranks = shifting->ranks;
    for (uint32_t i = 0, leg = 0; i < phase->members->len; i++) {
        double length_ps = 0;
        for (; leg < ranks[i].end_leg; leg++)
            length_ps = fmax(length_ps, survey->loads[legs[leg].link] /
                                            survey->links->bytes_per_ps[legs[leg].link]);
        Rank *partner = &ranks[ranks[i].partner];
        ranks[i].ends_ps = fmax(ranks[i].ends_ps, ranks[i].begins_ps + length_ps);
        partner->ends_ps = fmax(partner->ends_ps, ranks[i].begins_ps + length_ps);
    }
    for (uint32_t i = 0; i < phase->members->len; i++)
        ranks[i].begins_ps = ranks[i].ends_ps;
    weft_survey_forget(survey, &survey->batch);
}

double weft_mean_shift_ps(WeftSurvey *survey, const WeftFlowClass *class, const WeftPhase *phase,
                          double wire_share)
{
    g_autofree Rank *ranks = g_new0(Rank, phase->members->len);
    Shifting shifting = { survey, class, phase, wire_share, ranks };
    uint64_t steps = MAX(phase->hops, 1);
    uint64_t count = MIN(steps, MAX(MOST_PAIRS / phase->members->len, LEAST_STEPS));
    for (uint32_t i = 0; i < count; i++)
        take_step(&shifting, 1 + weft_sample(i, (uint32_t)count, (uint32_t)steps));
    double last_ps = 0;
    for (uint32_t i = 0; i < phase->members->len; i++)
        last_ps = fmax(last_ps, ranks[i].ends_ps);
    return last_ps / (double)count;
}
