/* Brings adapters and their connections into the cache, ahead of the events that need them. */
#pragma once

#include "network/network.h"

/* As WeftEndpoints.foresee_batch, for a WeftIbRun. */
void weft_ib_foresee_batch(void *context, const WeftHostCall *calls, size_t count);
