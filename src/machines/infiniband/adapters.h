/* The hosts' channel adapters, which carry a scenario's traffic through queue pairs. */
#pragma once

#include "machines/infiniband/adapter/profile.h"

/* Sets run->adapters. */
WeftEndpoints weft_ib_start_adapters(WeftIbRun *run);
void weft_ib_open_adapter(const WeftIbRun *run, uint32_t host);
void weft_ib_free_adapters(WeftIbRun *run);

/* Adds `transport` to the machine's part of the result, which must have `warnings` already. */
void weft_ib_report_adapters(const WeftIbRun *run, json_t *machine);
