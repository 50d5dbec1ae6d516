/* A workload, a transport and a network put together. */
#pragma once

#include "backend/backend.h"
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
void weft_simulation_run(void *context, WeftTime from_ps, WeftTime until_ps);
WeftOutage weft_simulation_outage(const void *context);
WeftJobWaits weft_simulation_job_waits(const void *context, uint32_t job);
