/* The measured performance of each design. */
#pragma once

#include "run/run.h"
#include "scenario/registry.h"

/* Adds to each row of the document's `designs` a run under the assignments, and the throughput when
 * every host sends all it can. Warnings and a deadlock go to the document. */
bool weft_simulate_designs(json_t *document, const WeftRegistry *registry,
                           const char *const *assignments, const WeftRunOptions *options,
                           GError **error);
