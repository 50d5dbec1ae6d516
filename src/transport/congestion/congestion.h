/* How a sender slows one connection down when told of congestion. */
#pragma once

#include "base/units.h"

typedef struct {
    const void *parameters; /* the algorithm's own */
    void *state;            /* of the connection; zeroed before its first notice */
    uint32_t host;
    WeftTime now_ps;
} WeftThrottle;

/* A connection that has had no notice keeps no state, and goes at its full rate. */
typedef struct {
    size_t state_bytes;
    /* The receiver has echoed a mark. */
    void (*notice)(WeftThrottle throttle);
    /* A packet starts. Returns the pause after it, in its own times on the link. */
    double (*pause)(WeftThrottle throttle);
    /* Whether the state may be forgotten. */
    bool (*has_recovered)(WeftThrottle throttle);
} WeftCongestionControl;
