/* A workload, a transport and a network put together. */
#pragma once

#include "backend/workload.h"
#include "scenario/packet_plan.h"

typedef struct {
    const WeftWorkload *workload;
    WeftRoutedGraph routed;
    WeftPacketPlan plan;
    uint32_t class_count;
    const WeftWorld *world;
    WeftTransport *transport;
    WeftNetwork *network;
    void *machine_run;
    WeftAggregation *aggregation; /* NULL without groups that combine in switches */
    size_t reroutes;              /* so far */
    guint slowdowns;              /* of the testbed, that have happened */
} WeftSimulation;

/* Each of these is an operation of WeftBackend. */
void *weft_simulation_new(WeftWorkload *workload, const WeftWorld *world, uint32_t *threads);
void weft_simulation_free(void *context);
