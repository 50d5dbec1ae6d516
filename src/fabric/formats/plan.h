/* A cabling plan: cables between the labelled ports of named boxes. It need not say which boxes are
 * switches, and it knows nothing of the links inside a director. */
#pragma once

#include "fabric/formats/port_labels.h"
#include "fabric/formats/subnet.h"

typedef enum {
    WEFT_BOX_UNKNOWN,
    WEFT_BOX_SWITCH,
    WEFT_BOX_HOST,
} WeftBoxKind;

typedef struct {
    const char *box, *port;
    WeftBoxKind kind;
} WeftPlannedEnd;

typedef struct {
    const char *name; /* as it was first spelt */
    WeftBoxKind kind;
    uint32_t highest_port;
    bool has_several_ports;
} WeftBox;

typedef struct {
    WeftBox *boxes[2];
    WeftPortLabel ports[2];
    WeftLinkType type;
    size_t line;
} WeftPlannedCable;

typedef struct {
    WeftSubnet *subnet; /* it has the strings and the tally of rates */
    WeftLabelReader *labels;
    GPtrArray *boxes;
    GHashTable *boxes_by_name; /* in lower case */
    GArray *cables;            /* of WeftPlannedCable, repeats included */
} WeftPlan;

WeftPlan *weft_plan_new(const WeftText *text);
void weft_plan_free(WeftPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPlan, weft_plan_free)

/* Copies the strings. A cable may be given again, from either end. */
bool weft_plan_add(WeftPlan *plan, const WeftPlannedEnd ends[2], WeftLinkType type, size_t line,
                   GError **error);

/* Gives every box a kind. Returns a warning if only their ports told some, or NULL. */
char *weft_plan_infer_kinds(WeftPlan *plan);

/* The fabric may have no hosts. */
WeftFabric *weft_plan_build(WeftPlan *plan, GError **error);
