/* Gives the GPUs of nodes their adapters. */
#pragma once

#include "workload/placement.h"

/* An array of WeftSeat, for the GPUs whose adapters are in `hosts`, node by node in the order of
 * that list. A GPU whose adapter is absent or cut off takes the nearest other one. Without
 * node.gpus, a node has one for each of its rails. */
GArray *weft_seat_gpus(const WeftHostPool *pool, const WeftSettings *settings, const GArray *hosts);
