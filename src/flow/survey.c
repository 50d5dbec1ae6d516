#include "flow/survey.h"

#include "base/memory.h"

#include <math.h>

enum {
    BALANCING_ROUNDS = 8,
};

void weft_survey_init(WeftSurvey *survey, WeftLinks *links, WeftRouter *router)
{
    *survey = (WeftSurvey){ links, router, .loads = weft_array_new(links->count, sizeof(double)) };
}

void weft_survey_clear(WeftSurvey *survey)
{
    g_aligned_free(survey->loads);
    weft_footprint_clear(&survey->batch);
}

static void add_loads(WeftSurvey *survey, const WeftFootprint *footprint, double sign)
{
    for (uint32_t i = 0; i < footprint->leg_count; i++)
        survey->loads[footprint->legs[i].link] += sign * footprint->legs[i].share;
}

static double busiest_ps(const WeftSurvey *survey, const WeftFootprint *footprint,
                         bool joins_switches)
{
    double most_ps = 0;
    for (uint32_t i = 0; i < footprint->leg_count; i++) {
        uint32_t link = footprint->legs[i].link;
        if (weft_joins_switches(survey->links, link) == joins_switches)
            most_ps = fmax(most_ps, survey->loads[link] / survey->links->bytes_per_ps[link]);
    }
    return most_ps;
}

void weft_survey_balance(WeftSurvey *survey, WeftFootprint *footprint, double hosts_ps)
{
    for (int round = 0; footprint->adapts && round < BALANCING_ROUNDS; round++) {
        if (busiest_ps(survey, footprint, true) <= hosts_ps * 1.001)
            return;
        double moved = weft_footprint_split(footprint, survey->links, survey->loads, 1);
        add_loads(survey, footprint, -1);
        weft_footprint_follow_splits(footprint);
        add_loads(survey, footprint, 1);
        if (moved < 0.01)
            return;
    }
}

WeftBusiest weft_survey_load(WeftSurvey *survey, WeftFootprint *footprint)
{
    add_loads(survey, footprint, 1);
    double hosts_ps = busiest_ps(survey, footprint, false);
    weft_survey_balance(survey, footprint, hosts_ps);
    return (WeftBusiest){ hosts_ps, busiest_ps(survey, footprint, true) };
}

void weft_survey_forget(WeftSurvey *survey, const WeftFootprint *footprint)
{
    for (uint32_t i = 0; i < footprint->leg_count; i++)
        survey->loads[footprint->legs[i].link] = 0;
}

WeftBusiest weft_survey_busiest(WeftSurvey *survey, WeftFootprint *footprint)
{
    WeftBusiest busiest = weft_survey_load(survey, footprint);
    weft_survey_forget(survey, footprint);
    return busiest;
}
