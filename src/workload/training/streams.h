/* Writes one GPU's tasks as a framework queues them: computations in one stream, and each kind of
 * collective in another, which computation waits for only where it is told to. */
#pragma once

#include "workload/training/groups.h"

typedef struct {
    WeftTraining *training; /* whose purposes and means it adds to */
    const WeftTrainingGroups *groups;
    WeftTaskBuilder *builder;
    uint32_t rank;
    double share;    /* of all ranks, that this one stands for */
    uint32_t latest; /* computation, or WEFT_NONE */
    GArray *awaited; /* tasks that all that comes next must follow, besides that */
    uint32_t tails[WEFT_GROUP_KINDS][WEFT_COLLECTIVE_KIND_COUNT]; /* the last task of each stream */
} WeftStreams;

/* `bytes` is all that a rank holds of the data, whatever the kind; in a pair, what is sent. */
typedef struct {
    WeftGroupKind group;
    WeftCollectiveKind kind;
    double bytes;
} WeftExchange;

void weft_streams_init(WeftStreams *streams, WeftTraining *training,
                       const WeftTrainingGroups *groups, WeftTaskBuilder *builder, uint32_t rank);
void weft_streams_clear(WeftStreams *streams);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftStreams, weft_streams_clear)

void weft_streams_compute(WeftStreams *streams, WeftTaskPurpose purpose, double flop);

/* These return the task, or WEFT_NONE if the group has one rank or there is nothing to move. */
uint32_t weft_streams_start(WeftStreams *streams, WeftExchange exchange);
/* It starts early: after that computation, if any. */
uint32_t weft_streams_prefetch(WeftStreams *streams, WeftExchange exchange, uint32_t computation);
/* Of what the neighbouring stage sends by that exchange. It is posted as the step begins. */
uint32_t weft_streams_receive(WeftStreams *streams, WeftExchange exchange);

/* Takes WEFT_NONE too. */
void weft_streams_await(WeftStreams *streams, uint32_t task);
/* Awaits all that has been started. */
void weft_streams_drain(WeftStreams *streams);
