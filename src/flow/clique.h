/* The footprint of hosts that all send to each other, found without following each pair. */
#pragma once

#include "flow/survey.h"

/* A pair's share is what its source `sends`, times what its destination `receives`. */
typedef struct {
    uint32_t endpoint;
    double sends, receives;
} WeftMember;

typedef struct {
    WeftMember *members; /* each endpoint once; their order is not kept */
    uint32_t count;
    bool includes_self;
    double wire_share; /* bytes on a cable for each byte in a node */
} WeftCrowd;

/* Adds one leg for each link. */
void weft_route_clique(WeftSurvey *survey, const WeftFlowClass *class, WeftCrowd crowd,
                       WeftFootprint *footprint);
