/* A document's warnings as people read them. */
#pragma once

#include <jansson.h>

/* A new list. A warning that a study gives for several fabrics stands once, and names them all. */
json_t *weft_merged_warnings(json_t *document);
