/* What only packets can do, and so is refused or has no effect under run.fidelity=flow. */
#pragma once

#include "scenario/description.h"

/* It needs only the testbed's settings and machine. */
bool weft_check_flow_settings(const WeftTestbed *testbed, GError **error);

/* False in a run of packets. */
bool weft_flows_ignore(const WeftTestbed *testbed, const char *key);

/* Of a run of packets: it has a job of long messages, cannot deadlock, and asks nothing that flows
 * refuse. Endless traffic is mostly run for its latency, which they do not know. */
bool weft_flows_would_answer(const WeftTestbed *testbed);
