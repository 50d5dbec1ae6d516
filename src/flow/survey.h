/* The loads that traffic would put on the links of an idle network. */
#pragma once

#include "base/random.h"
#include "flow/router.h"

/* The index-th of `count` numbers below `limit`: one from each of so many equal parts. */
static inline uint32_t weft_sample(uint32_t index, uint32_t count, uint32_t limit)
{
    uint32_t first = (uint32_t)((uint64_t)index * limit / count);
    uint32_t end = (uint32_t)(((uint64_t)index + 1) * limit / count);
    return first + weft_random_below(weft_random_vary(index, 0), end - first);
}

typedef struct {
    WeftLinks *links;
    WeftRouter *router;
    double *loads; /* of each link; all 0 between uses */
    WeftFootprint batch;
} WeftSurvey;

void weft_survey_init(WeftSurvey *survey, WeftLinks *links, WeftRouter *router);
void weft_survey_clear(WeftSurvey *survey);

typedef struct {
    double at_hosts_ps, between_switches_ps;
} WeftBusiest;

/* The times that its busiest links need for it, once adaptive routes have done what they can. */
WeftBusiest weft_survey_busiest(WeftSurvey *survey, WeftFootprint *footprint);

/* The same, but it leaves the loads for weft_survey_forget. */
WeftBusiest weft_survey_load(WeftSurvey *survey, WeftFootprint *footprint);
void weft_survey_forget(WeftSurvey *survey, const WeftFootprint *footprint);

static inline double weft_busiest_ps(WeftBusiest busiest)
{
    return MAX(busiest.at_hosts_ps, busiest.between_switches_ps);
}

/* Of a footprint that the loads hold. Links that need no longer than the hosts' have no queues to
 * avoid. */
void weft_survey_balance(WeftSurvey *survey, WeftFootprint *footprint, double hosts_ps);
