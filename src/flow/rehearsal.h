/* Senders that do not wait for each other need not keep in step. Switches that serve their inputs
 * in turn favour those that join a way late, and the rest then finish with most links idle. */
#pragma once

#include "flow/survey.h"
#include "workload/phase.h"

typedef struct {
    double needed_ps;    /* by the links, with that and chance allowed for; 0 if it cannot arise */
    WeftBusiest busiest; /* for each byte, by their loads alone */
} WeftUnfairness;

/* For so many `bytes` of the phase's footprint. It runs the phase's messages alone, or a sample of
 * them, and marks as limits the legs on the busiest links between switches. */
WeftUnfairness weft_find_unfairness(WeftSurvey *survey, uint32_t traffic_class,
                                    const WeftPhase *phase, WeftFootprint *footprint, double bytes);
