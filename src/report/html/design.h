/* The picture of a fabric that was not simulated. */
#pragma once

#include "fabric/fabric.h"

#include <jansson.h>

/* A `drawing` with no measures or faults; JSON's null if the fabric is too large. */
json_t *weft_draw_bare_fabric(const WeftFabric *fabric);

/* Gives the chosen design of a result of `size` a `drawing`, unless it has one or is too large to
 * build. Other results stay as they are. Only a page pays for this, so `size` itself stays fast. */
void weft_draw_chosen_design(json_t *document);
