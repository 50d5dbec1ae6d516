/* What a library of collectives takes a job's links to be. It knows of no faults and no traffic. */
#pragma once

#include "scenario/description.h"
#include "workload/collective.h"

/* The network's parameters need not have been made. */
WeftLinkCosts weft_expected_links(const WeftTestbed *testbed, const WeftTrafficClass *class);
