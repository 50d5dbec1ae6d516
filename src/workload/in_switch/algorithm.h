/* A collective in switches as its ranks see it, on any machine: they give their words to a tree,
 * and wait for what comes back. */
#pragma once

#include "workload/collective.h"
#include "workload/in_switch/values.h"

#define WEFT_IN_SWITCH "in-switch"

extern const WeftSetting weft_in_switch_settings[];

bool weft_asks_for_in_switch(const WeftSettings *settings);

/* Refuses an operation that the kind's values do not have. */
bool weft_check_reduction(const WeftSettings *settings, WeftCollectiveKind kind, GError **error);
WeftReduction weft_reduction_of(const WeftCollective *collective);

/* The bytes that a rank sends in one pass. */
uint64_t weft_pass_bytes(const WeftCollective *collective, WeftPass pass);

/* A send and a receive for each pass. */
bool weft_combining_step(const WeftCollective *collective, uint32_t rank, uint64_t index,
                         WeftStep *step);

/* Those that combine on the fabric's ordinary links, up to a NULL. A message of theirs has the kind
 * as its route, and the root's host as its destination. */
extern const WeftAlgorithm *const weft_aggregation_algorithms[];
bool weft_is_aggregation(const WeftAlgorithm *algorithm);
