/* A sweep in shards that run apart, and are put together later. */
#pragma once

#include "study/curve.h"

/* Runs the shard of the WeftCurves that the options name. The document has `schema`, `scenario`
 * and `shard`, which holds `varied` and all else that merging needs. */
json_t *weft_shard_run(GPtrArray *curves, json_t *varied, const WeftRunOptions *options,
                       GError **error);

static inline bool weft_is_shard(json_t *document)
{
    return json_object_get(document, "shard") != NULL;
}

/* What the whole sweep would have given, from a list of its shards' documents, which messages call
 * by their `names`. Refuses unless these are all the shards of one sweep. */
json_t *weft_shards_merge(json_t *documents, const char *const *names, GError **error);
