/* A switch's choice of output for a packet. */
#pragma once

#include "machines/infiniband/state.h"

/* A WeftPolicy's `select`. */
uint32_t weft_ib_select(void *context, WeftZone *zone, uint32_t index);

/* Puts the packet on its VL of a port that a table, a tree or a directed route gave. Returns the
 * port, or WEFT_TAKEN if that is WEFT_NONE or unusable. */
uint32_t weft_ib_leave_by(const WeftIbRun *run, WeftZone *zone, uint32_t index, uint32_t port);
