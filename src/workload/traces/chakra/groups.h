/* The process groups of a Chakra trace, as its nodes or a file beside it list them. */
#pragma once

#include "workload/traces/chakra/nodes.h"

typedef struct {
    GHashTable *members; /* by name: a GArray of distinct ranks, empty if it has all of them */
    uint32_t rank_count; /* of the whole job, as far as they tell; 0 if they do not */
} WeftChakraGroups;

/* From JSON such as {"1": [0, 1], "2": [2, 3]}. There are none if the file does not exist. */
WeftChakraGroups *weft_chakra_groups_read(const char *path, GError **error);
/* Those that PyTorch recorded on one rank. */
WeftChakraGroups *weft_chakra_groups_of(const WeftChakraRank *rank, GError **error);
void weft_chakra_groups_free(WeftChakraGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftChakraGroups, weft_chakra_groups_free)
