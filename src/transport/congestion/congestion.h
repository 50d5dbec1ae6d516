/* How a sender limits one connection, by a rate, a window or both. Sizes are of payload. */
#pragma once

#include "base/units.h"

typedef struct {
    const void *parameters; /* the algorithm's own */
    void *state;            /* of the connection; zeroed at first */
    uint32_t host;
    WeftTime now_ps;
    double link_bits_per_s; /* of the host */
} WeftThrottle;

typedef struct {
    uint64_t bytes;           /* that it is the first to acknowledge */
    uint64_t in_flight_bytes; /* that are left */
    WeftTime round_trip_ps;   /* 0 if it gives no sample */
    bool is_marked;           /* it echoes a switch's mark */
} WeftAcknowledgement;

typedef enum {
    WEFT_LOSS_GAP, /* later packets have arrived */
    WEFT_LOSS_TRIM,
    WEFT_LOSS_TIMEOUT,
} WeftLossSign;

typedef struct {
    uint64_t bytes;           /* that will be sent again */
    uint64_t in_flight_bytes; /* that are left */
    WeftTime round_trip_ps;   /* 0 if it gives no sample */
    WeftLossSign sign;
} WeftLossReport;

/* Every function but the last is optional. There are no timers: count their ticks when called. */
typedef struct {
    size_t state_bytes;
    /* Before the first packet. Without it, a connection has no state, no limit and no calls until
     * its first notice or loss. */
    void (*start)(WeftThrottle throttle);
    /* A packet starts. Returns the pause after it, in its own times on the link. */
    double (*sent)(WeftThrottle throttle, uint32_t bytes);
    void (*acknowledged)(WeftThrottle throttle, WeftAcknowledgement acknowledgement);
    /* The receiver tells of marks, as by a CNP. Without it, each ACK echoes them instead. */
    void (*notice)(WeftThrottle throttle);
    void (*lost)(WeftThrottle throttle, WeftLossReport loss);
    /* Asked after each of those. A packet may start while less than this, or nothing, is in flight.
     */
    uint64_t (*window_bytes)(WeftThrottle throttle);
    /* Whether an idle connection's state may be forgotten. */
    bool (*has_recovered)(WeftThrottle throttle);
} WeftCongestionControl;
