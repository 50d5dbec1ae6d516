/* A node's injection FIFOs. Each holds one message at a time, and is a lane of the host's link. */
#pragma once

#include "machines/bluegene/state.h"

/* Their context is the run. Free run->injectors with g_aligned_free. */
WeftEndpoints weft_bg_start_injection(WeftBgRun *run);
/* Their `lose`. */
void weft_bg_lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet);
