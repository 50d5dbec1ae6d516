/* The footprint of hosts that all send to each other, found without following each pair. */
#pragma once

#include "flow/router.h"

/* A pair's share is what its source `sends`, times what its destination `receives`. */
typedef struct {
    uint32_t host;
    double sends, receives;
} WeftMember;

typedef struct {
    WeftMember *members; /* each host once; their order is not kept */
    uint32_t count;
    bool includes_self;
    double wire_share; /* bytes on a cable for each byte in a node */
} WeftCrowd;

/* Sums over links, which are all 0 between uses. */
typedef struct {
    WeftLinks *links;
    WeftRouter *router;
    double *loads;
    WeftFootprint batch;
} WeftSurvey;

void weft_survey_init(WeftSurvey *survey, WeftLinks *links, WeftRouter *router);
void weft_survey_clear(WeftSurvey *survey);

typedef struct {
    double at_hosts_ps, between_switches_ps;
} WeftBusiest;

/* The times that its busiest links need for it, once adaptive routes have done what they can. */
WeftBusiest weft_survey_busiest(WeftSurvey *survey, WeftFootprint *footprint);

static inline double weft_busiest_ps(WeftBusiest busiest)
{
    return MAX(busiest.at_hosts_ps, busiest.between_switches_ps);
}

/* Adds one leg for each link. */
void weft_route_clique(WeftSurvey *survey, const WeftFlowClass *class, WeftCrowd crowd,
                       WeftFootprint *footprint);
