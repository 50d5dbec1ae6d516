/* The simulations that stand for measurements: one *trial* for each collective, layout and size. */
#pragma once

#include "calibration/measured.h"
#include "run/options.h"
#include "scenario/description.h"

typedef struct {
    double time_ps;
    WeftLabel method; /* "tree, ll128" */
} WeftPrediction;

typedef struct {
    const WeftBenchmark *benchmark; /* the first that has it */
    uint64_t bytes;
    const WeftCollective *model; /* the same at another size, as a testbed has planned it */
    WeftPrediction uncalibrated, calibrated;
} WeftTrial;

typedef struct {
    const WeftFabric *fabric;
    const WeftTestbed *first;     /* which lends its routes to the others */
    const WeftSettings *resolved; /* as that has them */
    GPtrArray *list;              /* of WeftTrial */
    GHashTable *by_name;
    GHashTable *by_layout; /* the testbeds of the models */
    GPtrArray *testbeds;   /* which it owns */
} WeftTrials;

/* Checks that each benchmark can run on the fabric. The arguments must outlive the trials. */
WeftTrials *weft_trials_new(const WeftFabric *fabric, const WeftSettings *settings,
                            const WeftMeasured *measured, GError **error);
void weft_trials_free(WeftTrials *trials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTrials, weft_trials_free)

WeftTrial *weft_trial_of(const WeftTrials *trials, const WeftBenchmark *benchmark, uint64_t bytes);

/* The trial's collective, but for its kernel, which is that of the model's size. */
WeftCollective weft_trial_collective(const WeftTrial *trial);
/* That of its collective and layout. */
const WeftTestbed *weft_trial_testbed(const WeftTrials *trials, const WeftTrial *trial);

/* Simulates a list of WeftTrial under `settings`. The caller frees the predictions. */
WeftPrediction *weft_simulate_trials(const WeftTrials *trials, const WeftSettings *settings,
                                     const GPtrArray *list, WeftProgress progress, GError **error);
