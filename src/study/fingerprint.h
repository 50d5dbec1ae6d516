/* What tells one study from another. */
#pragma once

#include "study/curve.h"

/* A digest of the program's version, and of each WeftCurve's settings, loads and input files.
 * Refuses an input that cannot be read a second time, such as a pipe. */
char *weft_fingerprint(const GPtrArray *curves, GError **error);
