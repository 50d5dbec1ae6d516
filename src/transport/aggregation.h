/* The hosts' side of network/combining/aggregator.h. */
#pragma once

#include "network/combining/aggregator.h"
#include "transport/stack.h"

typedef struct WeftAggregation WeftAggregation;

/* Sets the layer, and adds the switches' side to the policy. */
WeftAggregation *weft_aggregation_new(const WeftGroups *groups, WeftTransport *transport,
                                      WeftCarrier carrier, WeftLayer *layer, WeftPolicy *policy);
/* Before the run: sets up the members that this rank holds. */
void weft_aggregation_occupy(WeftAggregation *aggregation, const WeftNetwork *network);
void weft_aggregation_free(WeftAggregation *aggregation);

/* A list with an entry for each group. */
json_t *weft_aggregation_to_json(const WeftAggregation *aggregation);
