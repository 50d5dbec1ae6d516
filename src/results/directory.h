/* A drawing's `directory`: every device and cable by name, so that a page can look them up. */
#pragma once

#include "results/bundles.h"
#include "results/link_measures.h"

/* JSON's null for a fabric with too many ports for a small page. */
json_t *weft_directory_to_json(const WeftBundles *bundles, const WeftDamage *damage,
                               WeftTime time_ps, const WeftLinkMeasures *measures);
