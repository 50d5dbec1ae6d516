/* What one sweep has learnt of the fabric from its agents' answers, and the routes for that. */
#pragma once

#include "machines/infiniband/management/state.h"

typedef struct WeftIbNode WeftIbNode;

typedef struct {
    WeftIbNode *peer; /* NULL until it has answered */
    uint8_t peer_port;
    uint8_t state; /* a WeftIbPortState */
} WeftIbFoundPort;

struct WeftIbNode {
    uint64_t guid;
    uint32_t index; /* in the order of discovery */
    bool is_switch;
    uint8_t port_count;
    uint16_t lid, manager_lid;

    /* The directed route to it goes through the node from which it was found. */
    const WeftIbNode *parent;
    uint8_t parent_port, hop_count;

    WeftIbFoundPort ports[]; /* by number */
};

typedef struct {
    GPtrArray *nodes; /* the manager's own first */
    GHashTable *nodes_by_guid;
} WeftIbSurvey;

WeftIbSurvey weft_ib_survey_new(void);
void weft_ib_survey_clear(WeftIbSurvey *survey);

/* Takes in the NodeInfo from beyond a port of `parent`, or with NULL the manager's own. Returns the
 * node if it is new. */
WeftIbNode *weft_ib_survey_add(WeftIbSurvey *survey, WeftIbNode *parent, uint8_t port,
                               const WeftIbMad *node_info);

/* Whether both ends of a port's cable were found up. */
bool weft_ib_is_linked(const WeftIbNode *node, unsigned port);

/* Fills in the directed route to a node, and on through one of its ports unless that is 0. */
void weft_ib_direct(const WeftIbNode *node, uint8_t port, WeftIbMad *mad);

/* Whether a routing rests on nothing but the graph that a sweep finds. */
bool weft_ib_routes_any_survey(const WeftIbPlan *plan, const WeftRouting *routing);

/* The tables for what a sweep has found by now, and the name of their algorithm. */
WeftIbTables *weft_ib_survey_route(const WeftIbSurvey *survey, const WeftIbPlan *plan,
                                   WeftTime now_ps, const char **algorithm, GError **error);
