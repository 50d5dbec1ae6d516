/* Where a result's routes come from: a file of tables, or an algorithm that is assumed. */
#pragma once

#include "scenario/description.h"

/* Whether a stage, or without one the intact fabric, keeps to routing.tables. After a fault it does
 * not if the user has named a routing.algorithm to take over. */
bool weft_keeps_tables(const WeftTestbed *testbed, const WeftStage *stage);

/* Adds `assumed`, `reason` and `tables` to a document's `routing`. */
void weft_describe_route_source(const WeftTestbed *testbed, json_t *routing);

/* What is wrong with the tables, and what becomes of them. */
void weft_warn_of_tables(const WeftTestbed *testbed, json_t *warnings);

/* Of WeftLaterRoutes, for a machine's plan. */
GArray *weft_list_later_routes(const WeftDamage *damage);
