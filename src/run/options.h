/* How to compute a result, and how to tell of its progress. */
#pragma once

#include "config/settings.h"
#include "engine/world.h"

/* Told the share of the work that is done, 0 to 1, by one thread at a time. */
typedef struct {
    void (*report)(void *context, double share_done); /* optional */
    void *context;
} WeftProgress;

/* Runs that follow one another: the context in which weft_report_series reports on them all. */
typedef struct {
    WeftProgress whole;
    uint64_t done, count;
} WeftSeries;

void weft_report_series(void *context, double share_done);

/* A simulation beside the one that is reported: the context of weft_report_as_step. */
typedef struct {
    WeftSteps steps;
    const char *name;
} WeftSideRun;

void weft_report_as_step(void *context, double share_done);

enum {
    WEFT_MOST_SHARDS = 100000,
};

/* One of the shards that a sweep is split into. */
typedef struct {
    unsigned number; /* from 1 */
    unsigned count;  /* 0 if it is not split */
} WeftShard;

/* How to compute a result. */
typedef struct {
    uint32_t threads;        /* 0 chooses by the size of the work and the machine */
    bool lists_links;        /* add `links` to the document */
    GString *flows;          /* optional: gets a row of CSV for each message of the first seed */
    bool samples_queues;     /* as run.queues says */
    bool times_messages;     /* whatever run.slowdown says */
    bool is_probe;           /* only the verdict on saturation is wanted, so it may end sooner */
    uint32_t silent_classes; /* a bit for each class of traffic that is left out */
    const WeftWorld *world;  /* the ranks that all make this run together; NULL for one */
    WeftProgress progress;
    /* Optional. Told of each WEFT_CAN_DEADLOCK warning before anything is simulated. */
    void (*forewarn)(const char *message);
    /* Optional. Set, atomically and before a simulation, if flows would answer as well. */
    int *suits_flows;
    struct WeftNotebook *notebook; /* optional: where a sweep or comparison keeps its points */
    WeftShard shard;               /* of a sweep */
} WeftRunOptions;
