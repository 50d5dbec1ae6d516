/* Whether the hosts of a node have links of their own, and how fast those are. */
#pragma once

#include "scenario/description.h"

/* Whether some class is a collective, a motif or a trace. */
bool weft_testbed_has_ranks(const WeftTestbed *testbed);

/* Before any traffic is planned: resolves node.rate, for every class. */
void weft_settle_node_links(WeftTestbed *testbed);

/* What node.rate=auto gives a job: a multiple of the fastest adapter's rate. */
double weft_assumed_node_bits_per_s(const WeftTestbed *testbed);

/* Of nodes that lack adapters, or are not built as their preset says. */
void weft_warn_of_nodes(json_t *warnings, const WeftTestbed *testbed);
