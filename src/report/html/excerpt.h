/* The part of a result that goes into a page, which must stay small whatever was run. */
#pragma once

#include "config/settings.h"

/* A new document. Of a study's `runs` it keeps at most one for a curve, whose number is the run's
 * `curve`, and the curves that have a drawing are listed again as `drawings`. `omitted` tells, by
 * the name of a list, how many entries were cut from its end. */
json_t *weft_page_excerpt(json_t *document);
