/* Senders that do not wait for each other need not keep in step. Switches that serve their inputs
 * in turn favour those that join a way late, and the rest then finish with most links idle. */
#pragma once

#include "flow/survey.h"
#include "workload/phase.h"

/* The time that the links need for so many `bytes` of the phase's footprint, with
 * that and chance allowed for. It runs the phase's messages alone, or a sample of them. */
double weft_unfair_ps(WeftSurvey *survey, uint32_t traffic_class, const WeftPhase *phase,
                      WeftFootprint *footprint, double bytes);
