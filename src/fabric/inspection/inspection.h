/* What looks wrong in a fabric's cabling, judged against the rest of that fabric. */
#pragma once

#include "fabric/fabric.h"

#include <jansson.h>

/* Appends findings. A generated fabric is its own plan, and gets none. */
void weft_inspect_cabling(const WeftFabric *fabric, json_t *warnings);
