/* Times of collectives that were measured on a real machine. */
#pragma once

#include "base/text.h"
#include "workload/collective.h"

enum {
    WEFT_MOST_MEASURED_POINTS = 20000,
    WEFT_MOST_MEASURED_RANKS = 1 << 24,
};

typedef struct {
    uint64_t bytes; /* as nccl-tests prints it: where there are blocks, those of all ranks */
    double time_us;
} WeftTiming;

/* One collective on one number of nodes, at several sizes. */
typedef struct {
    char *source; /* the file, and the line on which it starts */
    WeftCollectiveKind kind;
    uint32_t nodes, gpus_per_node;
    char *inferred;  /* what the file left unsaid and how it was found, or NULL */
    GArray *timings; /* of WeftTiming */
} WeftBenchmark;

/* What the settings say of a log that does not; 0 where they are silent too. */
typedef struct {
    WeftCollectiveKind kind;
    uint32_t nodes, gpus_per_node;
} WeftLogHints;

typedef struct {
    GPtrArray *benchmarks; /* of WeftBenchmark */
    size_t point_count;
    json_t *warnings;
} WeftMeasured;

WeftMeasured *weft_measured_new(void);
void weft_measured_free(WeftMeasured *measured);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMeasured, weft_measured_free)

/* For the readers. The benchmark has no timings yet, and `measured` owns it. */
WeftBenchmark *weft_measured_add(WeftMeasured *measured, const WeftText *text, size_t line);

/* The collective that a text names, as all_reduce_perf and "Reduce scatter" do. */
WeftCollectiveKind weft_collective_named_in(const char *text);
