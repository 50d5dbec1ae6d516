/* The parts of an inspection. */
#pragma once

#include "fabric/inspection/anatomy.h"
#include "fabric/inspection/finding.h"

typedef struct {
    const WeftAnatomy *anatomy;
    json_t *findings;
    json_t *unjudged;      /* sentences on what could not be judged */
    GPtrArray *unit_nodes; /* for each unit, the indexes of its railed nodes */
    /* For each unit and rail, the effects of the finding on why no node has it, or NULL. */
    json_t **rail_effects;
} WeftInspection;

/* Before the adapters, whose absence it may explain. */
void weft_inspect_switches(WeftInspection *inspection);
void weft_inspect_adapters(const WeftInspection *inspection);
void weft_inspect_rails(const WeftInspection *inspection);
void weft_inspect_leaves(const WeftInspection *inspection);
void weft_inspect_lids(const WeftInspection *inspection);
void weft_inspect_names(const WeftInspection *inspection);
void weft_inspect_rates(const WeftAnatomy *anatomy, json_t *findings);
void weft_inspect_uplinks(const WeftInspection *inspection);

void weft_leave_unjudged(const WeftInspection *inspection, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Moves beneath a cause the reader's warnings with a code that concern no port, or one of its own.
 */
void weft_adopt_warnings(json_t *findings, const char *code, json_t *cause);

/* Adds a row for each port, as uint32_t. */
void weft_finding_add_cables(json_t *finding, const WeftFabric *fabric, const GArray *ports);

/* Whether nothing is plugged into each port, not even an aggregation node. The caller frees it. */
bool *weft_find_free_ports(const WeftFabric *fabric);

static inline const char *weft_plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}
