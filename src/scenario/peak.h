/* The least time in which the links could carry one round of an all-to-all. */
#pragma once

#include "scenario/description.h"

/* NAN if the fabric is too large for its bound to be found. */
double weft_alltoall_peak_ps(const WeftTestbed *testbed, const WeftTraffic *traffic);
