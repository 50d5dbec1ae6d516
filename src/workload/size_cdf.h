/* Files that give a distribution of message size: lines of a size and its cumulative share. */
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct {
    uint64_t bytes;
    double share_so_far;
} WeftSizeShare;

/* An array of WeftSizeShare, in rising order and ending at a share of 1. A size without a unit
 * counts in unit_bytes; with 0 it is in bytes, and a file that may mean packets is refused. */
GArray *weft_read_size_cdf(const char *path, uint64_t unit_bytes, GError **error);
