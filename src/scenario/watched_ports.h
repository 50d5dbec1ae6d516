/* The ports whose queues a run samples: run.queues. */
#pragma once

#include "scenario/description.h"

enum {
    WEFT_MOST_WATCHED_PORTS = 64,
};

typedef struct {
    uint32_t count;
    bool are_named; /* or else they are those whose queues turn out deepest */
    uint32_t ports[WEFT_MOST_WATCHED_PORTS];
} WeftWatchedPorts;

bool weft_watched_ports(const WeftTestbed *testbed, WeftWatchedPorts *watched, GError **error);
