/* What the errors and warnings of a check say of each node. */
#pragma once

#include "fabric/inspection/anatomy.h"

#include <jansson.h>

typedef struct {
    GArray *findings;          /* places among the warnings; NULL if none names it */
    uint32_t missing_adapters; /* as the findings count them */
    bool is_unusable;          /* an error says that an adapter which it has cannot work */
} WeftSuspect;

typedef struct {
    json_t *warnings;
    GArray *nodes;       /* of WeftSuspect, as in the anatomy */
    GHashTable *repairs; /* see weft_repair_for */
} WeftSuspects;

/* The warnings must outlive it, and keep their order. */
WeftSuspects weft_suspects_new(const WeftAnatomy *anatomy, json_t *warnings);
void weft_suspects_clear(WeftSuspects *suspects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftSuspects, weft_suspects_clear)

static inline WeftSuspect *weft_suspect(const WeftSuspects *suspects, uint32_t node)
{
    return &g_array_index(suspects->nodes, WeftSuspect, node);
}

/* The `missing-switch` finding that alone explains the cables that a node or a switch lacks, or
 * NULL. Borrowed. */
json_t *weft_repair_for(const WeftSuspects *suspects, const char *name);

/* The `code`, `severity` and `message` of the findings that name any of the nodes, errors first. */
json_t *weft_findings_on_nodes(const WeftSuspects *suspects, const GArray *nodes);
