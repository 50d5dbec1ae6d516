/* The picture of a design that was not simulated. */
#pragma once

#include <jansson.h>

/* Gives the chosen design of a result of `size` a `drawing`, unless it has one or is too large to
 * build. Other results stay as they are. Only a page pays for this, so `size` itself stays fast. */
void weft_draw_chosen_design(json_t *document);
