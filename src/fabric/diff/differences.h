/* How the fabric that was found differs from the one that was planned. */
#pragma once

#include "base/json_values.h"
#include "fabric/diff/match.h"

/* A list of { code, message, ports, planned, found, ... }: devices first, then cables. Planned
 * cables that state no rate should have `planned_bits_per_s`, unless that is 0. */
json_t *weft_list_differences(const WeftMatch *match, double planned_bits_per_s);

/* The differences that follow from no other. */
size_t weft_count_causes(json_t *differences);
