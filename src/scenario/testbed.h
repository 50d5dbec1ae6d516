/* Makes a testbed: checks the settings, fabric, faults and jobs, and resolves them once. */
#pragma once

#include "engine/world.h"
#include "scenario/description.h"

/* Makes every check of the input, for the seed that lies `offset` after run.seed. The first seed's
 * routes are also checked for deadlock. Memory is checked for one rank's part of a run. Copies the
 * settings; the fabric must outlive the testbed. */
WeftTestbed *weft_testbed_for_seed(const WeftFabric *fabric, const WeftSettings *settings,
                                   uint64_t offset, const WeftWorld *world, GError **error);
/* The same without finding routes again, for settings that differ from the lender's only in their
 * traffic. It makes no check for deadlock, and the lender must outlive it. */
WeftTestbed *weft_testbed_with_routes_of(const WeftTestbed *lender, const WeftSettings *settings,
                                         GError **error);
void weft_testbed_free(WeftTestbed *testbed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTestbed, weft_testbed_free)

/* The fabric, routes and switches alone. It has no traffic, and cannot be run. */
WeftTestbed *weft_testbed_new_idle(const WeftFabric *fabric, const WeftSettings *settings,
                                   GError **error);

/* The testbed's algorithm on what other damage leaves at the start. Threads may call it side by
 * side. */
WeftRouting *weft_testbed_reroute(const WeftTestbed *testbed, WeftDamage *damage, GError **error);

/* Adds `fabric` and `routing`. */
void weft_testbed_describe(const WeftTestbed *testbed, json_t *document);
