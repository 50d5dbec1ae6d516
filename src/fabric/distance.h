/* Breadth-first distances between switches. A host never forwards, so no path crosses one. */
#pragma once

#include "fabric/fabric.h"

/* Fills distance[switch] with the links to the nearest source, or WEFT_NONE if there is no path,
 * and order[] with the switches reached, nearest first. Returns how many were reached. Both arrays
 * hold switch_count items. */
uint32_t weft_switch_distances(const WeftFabric *fabric, const uint32_t *sources,
                               uint32_t source_count, uint32_t *distance, uint32_t *order);

/* For each switch, the links to the nearest switch that has hosts. The caller frees it. */
uint32_t *weft_switch_levels(const WeftFabric *fabric);

/* For each switch, the number of its plane: the part of the fabric that it can reach. Planes are
 * numbered from 0 in the order of their first switches. The caller frees it. The count is optional.
 */
uint32_t *weft_switch_planes(const WeftFabric *fabric, uint32_t *plane_count);

/* Of a union-find forest, whose paths it shortens. */
static inline uint32_t weft_find_root(uint32_t *parents, uint32_t at)
{
    while (parents[at] != at)
        at = parents[at] = parents[parents[at]];
    return at;
}
