/* DCQCN (Zhu et al., SIGCOMM 2015): a notice cuts the rate, and a timer brings it back. */
#pragma once

#include "transport/congestion/congestion.h"

typedef struct {
    WeftTime timer_ps; /* raises the rate and lowers alpha, unless a notice restarts it */
    double gain;       /* g */
    /* These two are shares of the link's rate. */
    double increase, least_rate;
    /* The paper has none. A sender whose packets are all deep in a long queue hears nothing, so
     * without one it speeds up, and keeps the queue long. */
    uint64_t window_bytes;
} WeftDcqcnParameters;

extern const WeftCongestionControl weft_dcqcn;
