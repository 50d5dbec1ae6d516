/* What a result says of collectives. docs/workloads.md defines the fields. */
#pragma once

#include "scenario/traffic_class.h"

/* Null if the class is no collective. `completion_ns` is a number, or null if it did not end. */
json_t *weft_collective_to_json(const WeftTrafficClass *class, double completion_ns);
