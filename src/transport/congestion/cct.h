/* Each notice raises an index into a congestion control table of pauses, and a timer lowers it. */
#pragma once

#include "transport/congestion/congestion.h"

typedef struct WeftCctParameters {
    uint32_t increase, limit; /* of the index */
    WeftTime timer_ps;
    double step, growth; /* an entry's pause, in packet times: step * index + growth^index - 1 */
} WeftCctParameters;

extern const WeftCongestionControl weft_cct;
