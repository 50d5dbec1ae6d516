/* Why a job is slow. */
#pragma once

#include "analysis/jobs/crowd.h"

/* The `pattern`, its `share` of full rate, and its `causes`, worst first. `own` is the job's place
 * in the crowd if it is one of them, and otherwise WEFT_NONE. */
json_t *weft_blame(const WeftCrowd *crowd, const WeftJob *job, uint32_t own);
