/* The size of each collective in an OTF2 archive. Its records hold what a rank would send and
 * receive if every block went straight to its owner, and not the count in the call. */
#pragma once

#include "workload/collective.h"
#include "workload/traces/otf2_calls.h"

WeftCollectiveKind weft_otf2_collective_kind(OTF2_CollectiveOp operation);

/* Refuses members whose operations or roots disagree. */
bool weft_otf2_size_collectives(const WeftOtf2Archive *archive, GArray *calls, WeftOtf2Notes *notes,
                                GError **error);
