/* Pairs the switches of two graphs that may be one graph under different numbers. */
#pragma once

#include "fabric/switch_graph.h"

/* Fills partners[] with the other's switch for each of the one's. The search is bounded, so it may
 * miss a pairing; and it compares hashes, so the caller checks the one that it finds. Graphs that
 * are numbered alike are paired by number. */
bool weft_find_isomorphism(const WeftSwitchGraph *one, const WeftSwitchGraph *other,
                           uint32_t *partners);
