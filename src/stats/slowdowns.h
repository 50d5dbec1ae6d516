/* How many times as long as alone messages took, by their size. */
#pragma once

#include "stats/tally.h"

enum {
    /* Bin b holds the sizes above 4^(b-1) bytes, up to 4^b. */
    WEFT_SIZE_BINS = 32,
};

typedef struct {
    WeftTally slowdowns;
    int64_t unfinished;
    double bytes; /* of those that finished */
} WeftSizeBin;

/* All zeros is empty. */
typedef struct {
    WeftSizeBin *bins[WEFT_SIZE_BINS];
} WeftSlowdowns;

/* Makes it, if this is its first message. */
WeftSizeBin *weft_size_bin(WeftSlowdowns *slowdowns, uint64_t bytes);
void weft_slowdowns_clear(WeftSlowdowns *slowdowns);

void weft_size_bin_add(WeftSizeBin *bin, uint64_t bytes, double slowdown);
void weft_size_bin_merge(WeftSizeBin *bin, const WeftSizeBin *other);

/* Unfinished messages rank as the slowest. NAN if it falls among them. */
double weft_size_bin_quantile(const WeftSizeBin *bin, double share);
