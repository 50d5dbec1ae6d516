#include "stats/slowdowns.h"

#include <math.h>

/* A tally holds integers. With this unit, the middle of its bin for a slowdown of 1 is 1. */
static const double unit = 1 / (0x1p14 + 0x1p6);

WeftSizeBin *weft_size_bin(WeftSlowdowns *slowdowns, uint64_t bytes)
{
    guint index = bytes > 1 ? (g_bit_storage(bytes - 1) + 1) / 2 : 0;
    WeftSizeBin **bin = &slowdowns->bins[MIN(index, WEFT_SIZE_BINS - 1)];
    if (!*bin)
        *bin = g_new0(WeftSizeBin, 1);
    return *bin;
}

void weft_slowdowns_clear(WeftSlowdowns *slowdowns)
{
    for (size_t i = 0; i < WEFT_SIZE_BINS; i++)
        g_clear_pointer(&slowdowns->bins[i], g_free);
}

void weft_size_bin_add(WeftSizeBin *bin, uint64_t bytes, double slowdown)
{
    weft_tally_add(&bin->slowdowns, llround(fmin(slowdown / unit, (double)WEFT_END_OF_TIME)));
    bin->bytes += (double)bytes;
}

void weft_size_bin_merge(WeftSizeBin *bin, const WeftSizeBin *other)
{
    weft_tally_merge(&bin->slowdowns, &other->slowdowns);
    bin->unfinished += other->unfinished;
    bin->bytes += other->bytes;
}

double weft_size_bin_quantile(const WeftSizeBin *bin, double share)
{
    double finished = (double)bin->slowdowns.count;
    double rank = fmax(ceil(share * (finished + (double)bin->unfinished)), 1);
    if (rank > finished)
        return NAN;
    return unit * weft_tally_quantile_ps(&bin->slowdowns, (rank - 0.5) / finished);
}
