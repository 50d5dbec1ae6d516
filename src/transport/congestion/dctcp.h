/* DCTCP (Alizadeh et al., SIGCOMM 2010; RFC 8257): a window that shrinks, once a round trip, by
 * half the share of its bytes that were marked. */
#pragma once

#include "transport/congestion/congestion.h"

typedef struct {
    uint32_t mtu_bytes;
    WeftTime round_trip_ps; /* the first window is what the link sends in it */
    double gain;            /* g */
} WeftDctcpParameters;

extern const WeftCongestionControl weft_dctcp;
