/* The bytes that waited for some ports, at the end of each step from time 0. */
#pragma once

#include "fabric/fabric.h"
#include "stats/timeline.h"

#include <jansson.h>

typedef struct {
    uint32_t port;
    uint64_t bytes[WEFT_TIMELINE_STEPS];
} WeftPortDepths;

typedef struct {
    WeftTime step_ps;
    uint32_t sample_count, port_count;
    WeftPortDepths ports[];
} WeftDepths;

/* The value of `queues`. */
json_t *weft_depths_to_json(const WeftFabric *fabric, const WeftDepths *depths);
