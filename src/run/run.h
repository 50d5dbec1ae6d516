/* One simulation, from settings to its result. */
#pragma once

#include "results/result.h"
#include "run/options.h"
#include "scenario/testbed.h"

WeftOutcome *weft_testbed_run(const WeftTestbed *testbed, double load,
                              const WeftRunOptions *options, GError **error);

/* Runs run.seeds seeds from run.seed on, and pools them. Ranks other than the first get an empty
 * document. */
WeftRunResult weft_run(const WeftFabric *fabric, const WeftSettings *settings,
                       const WeftRunOptions *options, GError **error);

void weft_note_if_flows_suit(const WeftTestbed *testbed, const WeftRunOptions *options);
