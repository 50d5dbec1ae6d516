/* The measured performance of each design. */
#pragma once

#include "run/run.h"
#include "scenario/registry.h"

/* Adds to the row of each WeftProposal a run under the assignments, and the throughput when every
 * host sends all it can. One also gets a drawing. Warnings and a deadlock go to the document. */
bool weft_simulate_designs(json_t *document, const GArray *proposals, unsigned drawn,
                           const WeftRegistry *registry, const char *const *assignments,
                           const WeftRunOptions *options, GError **error);
