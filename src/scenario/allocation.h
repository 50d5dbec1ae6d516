/* Shares out the hosts among the classes of traffic, as a batch system would. */
#pragma once

#include "scenario/description.h"

/* Makes one class's traffic on the hosts that the pool leaves it. */
typedef bool WeftClassMaker(WeftTestbed *testbed, WeftTrafficClass *class, const WeftHostPool *pool,
                            GError **error);

/* Calls `make` for every class, those with the least choice of hosts first. */
bool weft_allocate_hosts(WeftTestbed *testbed, WeftClassMaker *make, GError **error);
