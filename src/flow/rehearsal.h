/* Senders that do not wait for each other need not keep in step. Switches that serve their inputs
 * in turn favour those that join a way late, and the rest then finish with most links idle. */
#pragma once

#include "flow/survey.h"
#include "workload/phase.h"

/* Adaptive routes and detours even the senders out. */
static inline bool weft_can_starve(const WeftRouting *routing)
{
    return routing->selection == WEFT_SELECT_RANDOM && routing->waypoint_count == 0;
}

/* The time that the phase's `footprint` takes for that reason, or 0 if it has none. It is found by
 * running the phase's messages alone, or a sample of them. */
double weft_unfair_ps(WeftSurvey *survey, uint32_t traffic_class, const WeftPhase *phase,
                      WeftFootprint *footprint);
