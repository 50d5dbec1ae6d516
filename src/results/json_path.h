/* Values in a document, by paths such as "latency_ns.mean" or "ports.0". They are borrowed. */
#pragma once

#include <jansson.h>

/* NULL if there is none. A name may hold dots itself, as the column of a varied key does. */
json_t *weft_json_find(json_t *value, const char *path);
/* JSON's null if there is none. */
json_t *weft_json_at(json_t *value, const char *path);
