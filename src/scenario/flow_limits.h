/* What only packets can do, and so is refused or has no effect under run.fidelity=flow. */
#pragma once

#include "scenario/description.h"

/* It needs only the testbed's settings and machine. It passes any run of packets. */
bool weft_check_flow_settings(const WeftTestbed *testbed, GError **error);

/* False in a run of packets. */
bool weft_flows_ignore(const WeftTestbed *testbed, const char *key);
