/* The inside of a testbed, for the files that run it. */
#pragma once

#include "engine/world.h"
#include "machines/machine.h"
#include "scenario/classes.h"
#include "scenario/degraded.h"
#include "transport/transport.h"

struct WeftTestbed {
    const WeftMachine *machine;
    uint32_t process_count;   /* that share each run's state */
    const WeftFabric *outer;  /* as the user gave it */
    WeftFabric *expanded;     /* if the machine builds more around that */
    const WeftFabric *fabric; /* the one of these that is simulated, less the faults at the start */
    WeftDamage *damage;
    GArray *slowdowns;      /* of WeftSlowdown */
    WeftSettings *settings; /* with the automatic ones resolved */
    WeftRouting *routing;
    WeftNetworkParameters network;
    WeftTrafficClass *classes;
    uint32_t class_count;
    WeftSettings *class_settings[WEFT_MAX_CLASSES]; /* as a machine takes them */
    WeftTransportParameters transport;
    void *machine_plan;
    WeftGroups *groups;       /* that combine in switches; NULL if none do */
    uint32_t sender_count;    /* hosts that send in any class */
    double sender_bits_per_s; /* the senders' link rates together */
    uint32_t far_links;       /* from one member's switch to the farthest switch */
    json_t *deadlock_risk;    /* warnings; only the testbed of a first seed has the list */
    double setup_s;
};

#define WEFT_CAN_DEADLOCK "can-deadlock"

/* All that does not depend on the load: routes, link rates, who sends to whom under one seed. It is
 * never changed, so threads may run several loads on it at once. */
typedef struct WeftTestbed WeftTestbed;

/* Makes every check of the input. Copies the settings; the fabric must outlive the testbed. */
WeftTestbed *weft_testbed_new(const WeftFabric *fabric, const WeftSettings *settings,
                              GError **error);
/* The same for the seed that lies `offset` after run.seed. The first seed's routes are also
 * checked for deadlock. Memory is checked for one rank's part of a run. */
WeftTestbed *weft_testbed_for_seed(const WeftFabric *fabric, const WeftSettings *settings,
                                   uint64_t offset, const WeftWorld *world, GError **error);
void weft_testbed_free(WeftTestbed *testbed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTestbed, weft_testbed_free)

/* The message of its WEFT_CAN_DEADLOCK warning, or NULL. */
const char *weft_testbed_forewarning(const WeftTestbed *testbed);

/* traffic.load, or what "auto" means for this traffic. */
double weft_testbed_load(const WeftTestbed *testbed);
/* False if every class of traffic has a rate of its own, so that the load means nothing. */
bool weft_testbed_follows_load(const WeftTestbed *testbed);
/* The most that a host can offer: 1, unless it drives several links. */
double weft_testbed_full_load(const WeftTestbed *testbed);
/* The analytic bound on the load, or the full load if that is lower or the bound is not known. */
double weft_testbed_load_ceiling(const WeftTestbed *testbed);
/* Whether the workload runs to an end, so that it has a completion time and cannot saturate. */
bool weft_testbed_is_finite(const WeftTestbed *testbed);

/* The fabric, routes and switches alone. It has no traffic, and cannot be run. */
WeftTestbed *weft_testbed_new_idle(const WeftFabric *fabric, const WeftSettings *settings,
                                   GError **error);

/* The testbed's algorithm on what other damage leaves at the start. Threads may call it side by
 * side. */
WeftRouting *weft_testbed_reroute(const WeftTestbed *testbed, WeftDamage *damage, GError **error);

/* Adds `fabric` and `routing`. */
void weft_testbed_describe(const WeftTestbed *testbed, json_t *document);

/* A trace or a motif. */
bool weft_testbed_has_application(const WeftTestbed *testbed);

/* Of all classes together, as a share of the senders' link rates. */
double weft_testbed_offered_load(const WeftTestbed *testbed, double load);

double weft_seconds_since(gint64 start_us);
