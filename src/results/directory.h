/* A drawing's `directory`: every device and cable by name, so that a page can look them up. */
#pragma once

#include "results/bundles.h"
#include "results/drawing.h"

enum {
    WEFT_MOST_DIRECTORY_PORTS = 1 << 17,
};

/* JSON's null for a fabric with more ports than that. */
json_t *weft_directory_to_json(const WeftBundles *bundles, const WeftDamage *damage,
                               WeftTime time_ps, const WeftLinkMeasures *measures);
