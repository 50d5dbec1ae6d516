/* Ultra Ethernet's network-signal congestion control: a window led by marks and by queueing delay.
 * A mark says that one path has a queue, and the delay says whether all of them have. */
#pragma once

#include "transport/congestion/congestion.h"

typedef struct {
    WeftTime base_round_trip_ps; /* of the longest path, with no queues */
    WeftTime target_delay_ps;    /* in queues */
    uint32_t mtu_bytes;
    uint32_t packets_to_an_ack;
} WeftNsccParameters;

extern const WeftCongestionControl weft_nscc;
