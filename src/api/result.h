/* A result document, as the library's callers see it. */
#pragma once

#include <jansson.h>
#include <weft/weft.h>

/* Takes the document. NULL gives NULL. */
WeftResult *weft_result_new(json_t *document);
