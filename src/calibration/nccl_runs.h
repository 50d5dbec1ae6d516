/* What each table of an nccl-tests log measured: which collective, on how many nodes and GPUs. */
#pragma once

#include "calibration/nccl_log.h"

/* Adds a benchmark for each WeftNcclTable. What neither the log nor the hints settle is refused. */
bool weft_add_nccl_runs(WeftMeasured *measured, const WeftText *text, const GPtrArray *tables,
                        WeftLogHints hints, GError **error);
