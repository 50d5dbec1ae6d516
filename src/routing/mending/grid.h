#pragma once

#include "fabric/fabric.h"

/* For each switch of a mesh or torus and each of its 2 x dimensions directions, the links that lie
 * straight ahead before one is missing; UINT32_MAX on a whole ring. The caller frees it. */
uint32_t *weft_count_sound_links(const WeftFabric *remnant, const WeftFabric *intact);
