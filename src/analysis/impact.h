/* What faults take from a fabric's routes and throughput, worked out without simulating. */
#pragma once

#include "routing/analysis/check.h"
#include "scenario/testbed.h"

/* Uniform traffic within each plane, among the counted hosts that the damage has not cut off. */
typedef struct {
    uint32_t hosts;
    double load, bits_per_s; /* the bound on each; NAN past the bound's size limit */
    double full_bits_per_s;  /* at a load of 1 */
} WeftUniformBound;

WeftUniformBound weft_uniform_bound(const WeftTestbed *testbed, const WeftRouting *routing,
                                    const WeftDamage *damage, const bool *is_counted);

/* `impact`: the testbed beside the same without its faults at the start; null if it has none. */
json_t *weft_impact_to_json(const WeftTestbed *testbed, const WeftRouteCheck *check,
                            const WeftSettings *settings);
