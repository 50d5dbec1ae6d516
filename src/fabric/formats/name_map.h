/* A node-name map, as the InfiniBand tools take with --node-name-map: a GUID and a name a line. */
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct {
    GHashTable *names; /* by GUID */
    bool was_used;
    size_t first_idle_line; /* that has no name, or a second one for its GUID; or 0 */
} WeftNameMap;

WeftNameMap *weft_name_map_read(const WeftText *text, GError **error);
void weft_name_map_free(WeftNameMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftNameMap, weft_name_map_free)

/* NULL if the map lacks the GUID. */
const char *weft_name_map_find(WeftNameMap *map, uint64_t guid);
