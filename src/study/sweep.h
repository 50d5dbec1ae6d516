/* Results as settings change. */
#pragma once

#include "run/run.h"

/* Crosses each WeftSubject with the axes in `vary`, a NULL-terminated list of texts such as
 * "link.delay=10ns:50ns:10ns". If that list is NULL, raises the load until the network saturates.
 * If the options name a shard, the document is that shard. */
json_t *weft_sweep(const GPtrArray *subjects, const char *const *vary,
                   const WeftRunOptions *options, GError **error);
