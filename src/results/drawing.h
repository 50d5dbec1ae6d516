/* A result's `drawing`: all that a picture of the fabric needs, in bounded size. */
#pragma once

#include "results/link_measures.h"
#include "scenario/damage.h"

/* Shows the faults up to `time_ps`. `cycle`, of WeftChannel, may be NULL. */
json_t *weft_drawing_to_json(const WeftDamage *damage, WeftTime time_ps,
                             const WeftLinkMeasures *measures, const GArray *cycle);
