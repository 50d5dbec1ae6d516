/* What a testbed's switches came to, where they share their buffers. */
#pragma once

#include "scenario/description.h"

/* The sizes of the switch port that is fastest, and of those has the longest cable. */
json_t *weft_shared_buffers_to_json(const WeftTestbed *testbed);

void weft_warn_of_short_headroom(json_t *warnings, const WeftTestbed *testbed);
