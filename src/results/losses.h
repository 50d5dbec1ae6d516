/* Says that a workload lost messages for good, why, and what would help. */
#pragma once

#include "results/pooling.h"

#define WEFT_MESSAGES_LOST "messages-lost"

/* Returns whether it added a warning. */
bool weft_warn_of_losses(const WeftTestbed *testbed, const WeftPooled *pooled, json_t *warnings);
