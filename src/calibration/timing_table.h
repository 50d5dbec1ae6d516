/* Timings as a CSV file: collective,nodes,gpus_per_node,bytes,time_us. */
#pragma once

#include "calibration/measured.h"

bool weft_read_timing_table(WeftMeasured *measured, const WeftText *text, GError **error);
