/* Finds the port of a fabric that each reading is of. */
#pragma once

#include "fabric/counters/readings.h"
#include "fabric/fabric.h"

#include <jansson.h>

bool weft_states_lids(const WeftFabric *fabric);

/* A sample for each port, which the caller frees. Warns of readings that fit no port, and refuses a
 * file in which too many do not. A fabric that states no LIDs has those of a simulation with `lmc`.
 */
WeftSample *weft_place_readings(const WeftCounterFile *file, const WeftFabric *fabric, uint32_t lmc,
                                json_t *warnings, GError **error);
