/* What each port of a real fabric has counted: in all, or between two readings. */
#pragma once

#include "fabric/counters/readings.h"
#include "fabric/fabric.h"

#include <jansson.h>

typedef struct {
    uint64_t values[WEFT_IB_COUNTER_COUNT]; /* 0 unless known */
    WeftCounterSet known;
    WeftCounterSet saturated; /* stuck at their limits, so the truth may be more */
} WeftPortCounts;

typedef struct {
    const WeftFabric *fabric;
    WeftPortCounts *ports;
    bool is_growth;
    json_t *summary; /* a result's `counters` */
} WeftMeasuredCounters;

/* `paths` has one or two files, then NULL. Adds to `warnings` what makes the counts doubtful, and
 * refuses those of another fabric. See weft_place_readings() for `lmc`. */
WeftMeasuredCounters *weft_measured_counters_read(const WeftFabric *fabric,
                                                  const char *const *paths, uint32_t lmc,
                                                  json_t *warnings, GError **error);
void weft_measured_counters_free(WeftMeasuredCounters *measured);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMeasuredCounters, weft_measured_counters_free)

/* Those above 0. */
WeftCounterSet weft_grown_counters(const WeftPortCounts *counts);

static inline bool weft_is_counted_whole(const WeftPortCounts *counts, WeftIbCounter counter)
{
    return weft_counter_in(counts->known & ~counts->saturated, counter);
}
