/* Files of measurements, of whichever format. */
#pragma once

#include "calibration/measured.h"

/* Adds what a file holds: the output of nccl-tests, or a table. */
bool weft_measured_read(WeftMeasured *measured, const char *path, WeftLogHints hints,
                        GError **error);
