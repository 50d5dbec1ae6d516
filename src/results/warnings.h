/* What a user should know about a run besides its measures. */
#pragma once

#include "results/pooling.h"

json_t *weft_run_warnings(const WeftTestbed *testbed, const WeftPooled *pooled);
