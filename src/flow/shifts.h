/* The pace of cliques whose members send to one other at a time. */
#pragma once

#include "flow/survey.h"
#include "workload/phase.h"

/* Of a step, but for latency. A transfer takes as long as its busiest link in that step, and a rank
 * goes on once its own has left and another's has come. */
double weft_mean_shift_ps(WeftSurvey *survey, const WeftFlowClass *class, const WeftPhase *phase,
                          double wire_share);
