/* What a testbed tells of itself. It owns all that these descriptions point to. */
#pragma once

#include "config/fidelity.h"
#include "scenario/damage.h"
#include "scenario/traffic_class.h"

#define WEFT_CAN_DEADLOCK "can-deadlock"

/* All that does not depend on the load: routes, link rates, who sends to whom under one seed. It is
 * never changed, so threads may run several loads on it at once. */
typedef struct WeftTestbed WeftTestbed;

/* With the automatic ones resolved. */
const WeftSettings *weft_testbed_settings(const WeftTestbed *testbed);

typedef struct {
    const WeftFabric *outer;  /* as the user gave it */
    const WeftFabric *fabric; /* with what the machine adds, less the faults at the start */
    const WeftDamage *damage;
    const WeftRouting *routing;
    const double *bits_per_s;           /* of the link that leaves each port, at the start */
    const double *full_load_bits_per_s; /* of each host */
    WeftFlowDraws hashes; /* of the first class of traffic under ecmp; else with a count of 0 */
} WeftRoutedGraph;

WeftRoutedGraph weft_testbed_routed(const WeftTestbed *testbed);

WeftFlowDraws weft_testbed_draws(const WeftTestbed *testbed, uint32_t traffic_class);

typedef struct {
    const WeftTrafficClass *classes;
    uint32_t class_count;
    uint32_t sender_count;    /* hosts that send in any class */
    double sender_bits_per_s; /* their link rates together */
} WeftTrafficMix;

WeftTrafficMix weft_testbed_mix(const WeftTestbed *testbed);

/* What a result must know of the machine to explain its figures. */
typedef struct {
    const char *name;
    bool has_own_transport, reroutes_itself;
    bool times_visits; /* to some switches, and those are its queueing delay */
    bool drops_when_full, loses_corrupt_packets;
    bool shares_buffers, has_pfc; /* as Ethernet's switches do */
    bool adds_routes;             /* beside the first of each pair of hosts */
    const char *const *cures;     /* its advice on each WeftDropCause, or NULL */
} WeftMachineTraits;

WeftMachineTraits weft_testbed_machine(const WeftTestbed *testbed);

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

/* A trace or a motif. */
bool weft_testbed_has_application(const WeftTestbed *testbed);

/* Of all classes together, as a share of the senders' link rates. */
double weft_testbed_offered_load(const WeftTestbed *testbed, double load);

double weft_testbed_setup_s(const WeftTestbed *testbed);
double weft_seconds_since(gint64 start_us);
