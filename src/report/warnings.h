/* A document's warnings as people read them. */
#pragma once

#include <jansson.h>

/* A new list. A warning that is given for several fabrics stands once, and names the first few. */
json_t *weft_merged_warnings(json_t *document);
