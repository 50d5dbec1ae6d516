/* Where congestion starts, and which ports only suffer from it. */
#pragma once

#include "fabric/counters/port_times.h"

typedef enum {
    WEFT_SLOW_RECEIVER, /* the port waits for its host */
    WEFT_FULL_LINK,
    WEFT_SLOW_PORT, /* it neither waits nor is full, so it is slower than the fabric says */
    WEFT_UNKNOWN_PORT,
} WeftCongestionCause;

typedef struct {
    WeftCongestionCause cause;
    uint32_t device, port; /* a switch, and its output if that is known */
    GArray *victims;       /* of ports */
} WeftCongestionRoot;

/* Of WeftCongestionRoot. The array owns their victims. */
GArray *weft_congestion_roots(const WeftFabric *fabric, const WeftPortTime *times);
