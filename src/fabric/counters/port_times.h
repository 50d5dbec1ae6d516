/* How each port spent its time, as far as its counters tell. */
#pragma once

#include "fabric/counters/measured.h"

typedef struct {
    double waiting_s;
    /* Shares of the time of the busiest port, since a file of counters has no clock. */
    double waiting, sending;
    bool has_data;   /* otherwise `sending` is unknown, and `waiting` only ranks the ports */
    bool is_held;    /* it waited for credit long enough to matter */
    bool is_full;    /* it sent nearly all the time, without being held */
    bool stands_out; /* from like ports: in its waiting if it is held, and else in its sending */
} WeftPortTime;

/* For each port; the caller frees them. `bits_per_s` is the rate of the link that leaves each. */
WeftPortTime *weft_port_times(const WeftMeasuredCounters *measured, const double *bits_per_s);
