/* One simulation, from settings to its result. */
#pragma once

#include "config/settings.h"
#include "engine/world.h"
#include "fabric/fabric.h"

/* Told the share of the work that is done, 0 to 1, by one thread at a time. */
typedef struct {
    void (*report)(void *context, double share_done); /* optional */
    void *context;
} WeftProgress;

/* Runs that follow one another: the context in which weft_report_series reports on them all. */
typedef struct {
    WeftProgress whole;
    uint64_t done, count;
} WeftSeries;

void weft_report_series(void *context, double share_done);

#define WEFT_MESSAGES_LOST "messages-lost"
/* A simulation beside the one that is reported: the context of weft_report_as_step. */
typedef struct {
    WeftSteps steps;
    const char *name;
} WeftSideRun;

void weft_report_as_step(void *context, double share_done);

#define WEFT_CAN_DEADLOCK "can-deadlock"

enum {
    WEFT_MOST_SHARDS = 100000,
};

/* One of the shards that a sweep is split into. */
typedef struct {
    unsigned number; /* from 1 */
    unsigned count;  /* 0 if it is not split */
} WeftShare;

/* How to compute a result. */
typedef struct {
    uint32_t threads;        /* 0 chooses by the size of the work and the machine */
    bool lists_links;        /* add `links` to the document */
    bool is_probe;           /* only the verdict on saturation is wanted, so it may end sooner */
    uint32_t silent_classes; /* a bit for each class of traffic that is left out */
    const WeftWorld *world;  /* the ranks that all make this run together; NULL for one */
    WeftProgress progress;
    /* Optional. Told of each WEFT_CAN_DEADLOCK warning before anything is simulated. */
    void (*forewarn)(const char *message);
    struct WeftNotebook *notebook; /* optional: where a sweep or comparison keeps its points */
    WeftShare share;               /* of a sweep */
} WeftRunOptions;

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

/* What one run measured. A deadlock is an outcome too. */
typedef struct WeftOutcome WeftOutcome;

WeftOutcome *weft_testbed_run(const WeftTestbed *testbed, double load,
                              const WeftRunOptions *options, GError **error);
void weft_outcome_free(WeftOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftOutcome, weft_outcome_free)

/* The result document of one outcome, or of several seeds of one scenario pooled. The first
 * outcome's testbed must still exist. Only the first rank may call it. */
json_t *weft_outcomes_to_json(WeftOutcome *const *outcomes, size_t count);

/* Runs run.seeds seeds from run.seed on, and pools them. Ranks other than the first get an empty
 * object. */
json_t *weft_run(const WeftFabric *fabric, const WeftSettings *settings,
                 const WeftRunOptions *options, GError **error);
