/* The inside of a testbed, for the files that run it. */
#pragma once

#include "machines/machine.h"
#include "run/run.h"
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

/* As weft_testbed_new, for runs that are split over so many MPI ranks. */
WeftTestbed *weft_testbed_new_split(const WeftFabric *fabric, const WeftSettings *settings,
                                    uint32_t process_count, GError **error);
