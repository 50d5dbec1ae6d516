/* DCQCN (Zhu et al., SIGCOMM 2015): a notice cuts the rate, and a timer brings it back. */
#pragma once

#include "transport/congestion/congestion.h"

typedef struct {
    WeftTime timer_ps; /* raises the rate and lowers alpha, unless a notice restarts it */
    double gain;       /* g */
    /* These two are shares of the link's rate. */
    double increase, least_rate;
} WeftDcqcnParameters;

extern const WeftCongestionControl weft_dcqcn;
