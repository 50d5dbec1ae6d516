/* What a result says of collectives. docs/collectives.md defines the fields. */
#pragma once

#include "experiment/simulation.h"

/* Null if the class is no collective. `completion_ns` is a number, or null if it did not end. */
json_t *weft_collective_to_json(const WeftTrafficClass *class, json_t *completion_ns);

/* Once nothing more can happen: the ranks that have not finished, or NULL if all have. */
json_t *weft_stuck_ranks_to_json(const WeftSimulation *simulation, uint32_t traffic_class);
