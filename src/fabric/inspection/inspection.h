/* What looks wrong in a fabric from a file, judged against the rest of that fabric. */
#pragma once

#include "fabric/inspection/anatomy.h"

#include <jansson.h>

/* Appends findings, which may take the reader's warnings in that list as their effects. Returns a
 * list of sentences on what could not be judged. */
json_t *weft_inspect_cabling(const WeftAnatomy *anatomy, json_t *findings);

/* The counts of its parts, and a `description` in two sentences. */
json_t *weft_anatomy_to_json(const WeftAnatomy *anatomy);

/* Whether the file gives each host a LID by which nothing can reach it, or NULL if there is none
 * such. The caller frees it. */
bool *weft_find_unaddressed_hosts(const WeftFabric *fabric);
