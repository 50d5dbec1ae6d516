/* Names the ranks that never finished, and the messages that none received. */
#pragma once

#include "scenario/traffic_class.h"
#include "workload/tasks/leftovers.h"

enum {
    WEFT_MOST_LISTED_RANKS = 1000
};

/* Each is NULL if there are none. */
json_t *weft_stuck_to_json(const WeftFabric *fabric, const WeftTrafficClass *class,
                           const WeftLeftovers *left);
json_t *weft_unreceived_to_json(const WeftTrafficClass *class, const WeftLeftovers *left);
